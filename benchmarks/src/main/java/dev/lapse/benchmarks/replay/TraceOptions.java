package dev.lapse.benchmarks.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that say how a trace is read. */
final class TraceOptions {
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
            description = "Leaves out the rows with no usable key or weight, and counts them.")
    boolean skipBadRows;

    boolean asksForColumns() {
        return key != null || weight != null || format != null;
    }

    boolean anyGiven() {
        return asksForColumns() || wholeLine || header != null || !encoding.equals(UTF_8) || skipBadRows;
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
