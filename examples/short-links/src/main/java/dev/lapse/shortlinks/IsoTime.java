package dev.lapse.shortlinks;

import io.javalin.http.BadRequestResponse;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code expiresAt} in any form of ISO 8601 that names one instant. No single formatter of {@code java.time}
 * takes them all, so the text is split into its date, time and offset, and {@code java.time} reads each part.
 */
final class IsoTime {
    private static final Pattern PARTS = Pattern.compile("(?<date>\\+?[-\\dW]+)"
            + "[T ](?<time>\\d\\d(?::\\d\\d){0,2}|\\d{4}|\\d{6})(?:[.,](?<fraction>\\d*))?"
            + " ?(?<offset>Z|[-+][\\d:]+)?"
            // ZonedDateTime and JavaScript's Temporal add the zone's name, as in [Europe/Paris]. The offset decides.
            + "(?:\\[[^]]+])?");

    private static final DateTimeFormatter TIME = strict(new DateTimeFormatterBuilder().appendPattern("HH[mm[ss]]"));

    /** Calendar, ordinal and week dates, each in the extended and the basic format. */
    private static final List<DateTimeFormatter> DATES = List.of(
            DateTimeFormatter.ISO_LOCAL_DATE,
            DateTimeFormatter.ISO_ORDINAL_DATE,
            DateTimeFormatter.ISO_WEEK_DATE,
            strict(new DateTimeFormatterBuilder()
                    .appendValue(ChronoField.YEAR, 4)
                    .appendPattern("MMdd")),
            strict(new DateTimeFormatterBuilder()
                    .appendValue(ChronoField.YEAR, 4)
                    .appendValue(ChronoField.DAY_OF_YEAR, 3)),
            strict(new DateTimeFormatterBuilder()
                    .appendValue(IsoFields.WEEK_BASED_YEAR, 4)
                    .appendLiteral('W')
                    .appendValue(IsoFields.WEEK_OF_WEEK_BASED_YEAR, 2)
                    .appendValue(ChronoField.DAY_OF_WEEK, 1)));

    private IsoTime() {}

    private static DateTimeFormatter strict(DateTimeFormatterBuilder builder) {
        return builder.toFormatter(Locale.ROOT).withResolverStyle(ResolverStyle.STRICT);
    }

    /** Returns the instant, rounded down to the millisecond, or throws a 400 that says what is wrong. */
    static Instant parse(String text) {
        // ISO 8601 prefers the minus sign to the hyphen in an offset.
        Matcher parts = PARTS.matcher(text.strip().toUpperCase(Locale.ROOT).replace('\u2212', '-'));
        if (!parts.matches()) {
            throw invalid("write an ISO 8601 date, a time of day, and then Z or an offset like +01:00");
        }
        if (parts.group("offset") == null) {
            throw invalid("without Z or an offset like +01:00, this time is a different instant in each time zone");
        }
        try {
            return date(parts.group("date"))
                    .atStartOfDay()
                    .toInstant(ZoneOffset.of(parts.group("offset")))
                    .plus(sinceMidnight(parts.group("time").replace(":", ""), parts.group("fraction")));
        } catch (DateTimeException e) {
            throw invalid("its time of day or its offset is out of range");
        }
    }

    private static LocalDate date(String text) {
        for (DateTimeFormatter format : DATES) {
            try {
                return LocalDate.parse(text, format);
            } catch (DateTimeException otherFormat) {
                // Try the next format. No text fits two of them.
            }
        }
        throw invalid(text + " is not a day that exists, written with its four-digit year first");
    }

    /** The fraction belongs to the last unit that is written, so {@code 12:30,5} is 12:30:30. */
    private static Duration sinceMidnight(String digits, @Nullable String fractionDigits) {
        BigDecimal fraction = fractionDigits == null ? BigDecimal.ZERO : new BigDecimal("0." + fractionDigits);
        if (digits.matches("240*") && fraction.signum() == 0) {
            return Duration.ofDays(1);
        }
        long unitMillis = switch (digits.length()) {
            case 2 -> 3_600_000;
            case 4 -> 60_000;
            default -> 1000;
        };
        return Duration.between(LocalTime.MIDNIGHT, LocalTime.parse(digits, TIME))
                .plusMillis(fraction.multiply(BigDecimal.valueOf(unitMillis)).longValue());
    }

    private static BadRequestResponse invalid(String reason) {
        return new BadRequestResponse(
                "expiresAt must be a time with its offset, such as 2030-01-31T12:00:00Z; " + reason);
    }
}
