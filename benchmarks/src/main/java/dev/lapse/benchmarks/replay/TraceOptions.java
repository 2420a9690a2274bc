package dev.lapse.benchmarks.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that say how a trace is read. */
final class TraceOptions {
    /** The value of --op that makes every row a read. */
    static final String NO_COLUMN = "none";

    private static final int DEFAULT_RATE = 5300;

    @Option(
            names = "--key",
            paramLabel = "COLUMN",
            description = "The key's column, by its name or its number from 1. For an access log, try url.")
    @Nullable
    String key;

    @Option(
            names = "--weight",
            paramLabel = "COLUMN",
            description = "A column of weights, such as sizes in bytes. The sizes to try are then maximum weights.")
    @Nullable
    String weight;

    @Option(
            names = "--op",
            paramLabel = "COLUMN",
            description = "A column of operations, such as get, set and delete, or none to count every row as a read."
                    + " Default: found from the first lines.")
    @Nullable
    String op;

    @Option(
            names = "--time",
            paramLabel = "COLUMN",
            description = "A column of times, as numbers or dates. Default: that of an access log or of MONITOR.")
    @Nullable
    String time;

    @Option(
            names = "--time-unit",
            paramLabel = "UNIT",
            description = "s, ms, us or ns. Default: found for times since 1970, and otherwise s.")
    Times.@Nullable Unit timeUnit;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description =
                    "Requests in a simulated second, in place of the trace's times. Default: " + DEFAULT_RATE + ".")
    @Nullable
    Integer rate;

    @Option(
            names = "--ttl-column",
            paramLabel = "COLUMN",
            description = "A column of TTLs in seconds, where 0 is none. Default: those of MONITOR.")
    @Nullable
    String ttlColumn;

    @Option(
            names = "--ttl",
            paramLabel = "MIX",
            converter = MixConverter.class,
            description = "One lifetime (500ms, 60s, 5m, 1h, 1d, none), or several with their shares of the keys."
                    + " Default for replay, unless the trace has TTLs: " + TtlMix.TWITTER + ". Otherwise none.")
    @Nullable
    TtlMix mix;

    @Option(names = "--whole-line", description = "Each line is one key, even if the lines seem to have columns.")
    boolean wholeLine;

    @Option(
            names = "--delimiter",
            paramLabel = "D",
            converter = DelimiterConverter.class,
            description =
                    "comma, semicolon, tab, pipe, space or any one character. Default: found from the first lines.")
    @Nullable
    RowFormat format;

    @Option(
            names = "--header",
            negatable = true,
            description = "Whether the first row names the columns. Default: found from the first lines.")
    @Nullable
    Boolean header;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "For text with no byte-order mark, such as windows-1252. Default: ${DEFAULT-VALUE}.")
    Charset encoding = UTF_8;

    @Option(
            names = "--skip-bad-rows",
            description = "Leaves out the rows with a value that cannot be used, and counts them.")
    boolean skipBadRows;

    boolean asksForColumns() {
        return format != null || chosenColumns().findAny().isPresent();
    }

    Stream<String> chosenColumns() {
        return Stream.of(key, weight, NO_COLUMN.equals(op) ? null : op, time, ttlColumn)
                .flatMap(Stream::ofNullable);
    }

    /** Returns why the options do not fit together or with the source of the requests, or null if they do. */
    @Nullable
    String conflict(boolean hasFile, boolean generates) {
        if (hasFile && generates) {
            return "give either a trace or --generate, not both";
        }
        if (!hasFile && (asksForColumns() || wholeLine || header != null || !encoding.equals(UTF_8) || skipBadRows)) {
            return "the options for reading a trace need a file, or - for standard input";
        }
        if (wholeLine && asksForColumns()) {
            return "--whole-line cannot go with --key, --weight or --delimiter, nor with any other column";
        }
        return time != null && rate != null ? "give either --time or --rate, not both" : null;
    }

    int rate() {
        return rate == null ? DEFAULT_RATE : rate;
    }

    /** Takes the lifetimes to use if neither the options nor the trace give any. */
    TimedTrace timed(Trace trace, String defaultMix) {
        return new TimedTrace(trace, mix != null ? mix : new TtlMix(trace.hasTtls() ? "none" : defaultMix), rate());
    }

    static final class MixConverter implements ITypeConverter<TtlMix> {
        @Override
        public TtlMix convert(String text) {
            return new TtlMix(text);
        }
    }

    static final class DelimiterConverter implements ITypeConverter<RowFormat> {
        @Override
        public RowFormat convert(String text) {
            return switch (text.toLowerCase(Locale.ROOT)) {
                case "comma", "," -> DelimitedFormat.COMMA;
                case "semicolon", ";" -> DelimitedFormat.SEMICOLON;
                case "tab", "\t", "\\t" -> DelimitedFormat.TAB;
                case "pipe", "|" -> DelimitedFormat.PIPE;
                case "space", " " -> LineFormat.SPACES;
                default -> {
                    if (!text.matches("[^\"\r\n]")) {
                        throw new TypeConversionException("'" + text
                                + "' is not comma, semicolon, tab, pipe, space or one character other than a quote");
                    }
                    yield new DelimitedFormat(text.charAt(0), "'" + text + "'");
                }
            };
        }
    }
}
