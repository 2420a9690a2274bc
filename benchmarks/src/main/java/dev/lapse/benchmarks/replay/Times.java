package dev.lapse.benchmarks.replay;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a trace's times and TTLs, as milliseconds. Each method returns null for text that it cannot read. */
final class Times {
    /** The TTL of a request that gives none. */
    static final long NO_TTL = 0;

    private static final Pattern NUMBER = Pattern.compile("\\d{1,19}(\\.\\d{1,12})?([eE][-+]?\\d\\d?)?");

    private static final Pattern NONE = Pattern.compile("-1|-|");
    private static final Pattern SPACE_AFTER_DATE = Pattern.compile("(?<=-\\d\\d) ");

    private static final BigDecimal MOST_SECONDS = BigDecimal.TEN.pow(10);

    private static final DateTimeFormatter ACCESS_LOG = DateTimeFormatter.ofPattern(
                    "d/MMM/yyyy[:][ ]HH:mm:ss[.SSS][ Z]", Locale.US)
            .withZone(ZoneOffset.UTC);

    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .appendPattern("[ ][XXX][XX][X]")
            .toFormatter(Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /** The unit of a time that is a number. */
    enum Unit {
        S(0),
        MS(3),
        US(6),
        NS(9);

        private final int decimals;

        Unit(int decimals) {
            this.decimals = decimals;
        }

        BigDecimal toSeconds(BigDecimal number) {
            return number.movePointLeft(decimals);
        }
    }

    /** Null until the first number, unless the user has given it. */
    private @Nullable Unit unit;

    Times(@Nullable Unit unit) {
        this.unit = unit;
    }

    /** Returns the unit that makes a number a time since 1970 in this century, and otherwise seconds. */
    private static Unit unitOf(BigDecimal first) {
        return Stream.of(Unit.values())
                .filter(unit -> unit.toSeconds(first).doubleValue() >= 9e8
                        && unit.toSeconds(first).doubleValue() < 4e9)
                .findFirst()
                .orElse(Unit.S);
    }

    @Nullable
    Long time(String text) {
        if (NUMBER.matcher(text).matches()) {
            BigDecimal number = new BigDecimal(text);
            unit = unit == null ? unitOf(number) : unit;
            BigDecimal seconds = unit.toSeconds(number);
            return seconds.compareTo(MOST_SECONDS) < 0
                    ? seconds.movePointRight(3).longValue()
                    : null;
        }
        try {
            Instant time = text.contains("/")
                    ? ACCESS_LOG.parse(text, Instant::from)
                    : ISO.parse(SPACE_AFTER_DATE.matcher(text).replaceFirst("T").replace(',', '.'), Instant::from);
            return time.toEpochMilli();
        } catch (DateTimeException | ArithmeticException unreadable) {
            return null;
        }
    }

    static @Nullable Long ttl(String text) {
        if (NONE.matcher(text).matches()) {
            return NO_TTL;
        }
        if (!NUMBER.matcher(text).matches()) {
            return null;
        }
        return (long) Math.ceil(
                new BigDecimal(text).min(MOST_SECONDS).movePointRight(3).doubleValue());
    }
}
