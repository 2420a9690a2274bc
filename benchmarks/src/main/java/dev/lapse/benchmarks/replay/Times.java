package dev.lapse.benchmarks.replay;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a trace's times and TTLs, as milliseconds. Each method returns null for text that it cannot read. */
final class Times {
    /** The TTL of a request that gives none. */
    static final long NO_TTL = 0;

    private static final Pattern NUMBER = Pattern.compile("\\d{1,19}(\\.\\d{1,12})?");

    /** In seconds since 1970 this is the year 5138, so a larger number is in milliseconds or a still smaller unit. */
    private static final BigDecimal MOST_SECONDS = BigDecimal.TEN.pow(11);

    private static final DateTimeFormatter ACCESS_LOG =
            DateTimeFormatter.ofPattern("d/MMM/yyyy:HH:mm:ss[.SSS] Z", Locale.US);

    private static final DateTimeFormatter ISO = new DateTimeFormatterBuilder()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .appendPattern("[ ][XXX][XX][X]")
            .toFormatter(Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private Times() {}

    static @Nullable Long time(String text) {
        if (NUMBER.matcher(text).matches()) {
            BigDecimal seconds = new BigDecimal(text);
            while (seconds.compareTo(MOST_SECONDS) >= 0) {
                seconds = seconds.movePointLeft(3);
            }
            return seconds.movePointRight(3).longValue();
        }
        try {
            Instant time = text.contains("/")
                    ? ACCESS_LOG.parse(text, Instant::from)
                    : ISO.parse(text.replaceFirst("(?<=-\\d\\d) ", "T").replace(',', '.'), Instant::from);
            return time.toEpochMilli();
        } catch (DateTimeException | ArithmeticException unreadable) {
            return null;
        }
    }

    static @Nullable Long ttl(String text) {
        if (text.matches("-1|-|")) {
            return NO_TTL;
        }
        if (!NUMBER.matcher(text).matches()) {
            return null;
        }
        return (long) Math.ceil(
                new BigDecimal(text).min(MOST_SECONDS).movePointRight(3).doubleValue());
    }
}
