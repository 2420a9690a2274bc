package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import dev.lapse.Eviction;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One parsed property, such as {@code lapse.caches.books.ttl=10m}.
 *
 * @param cacheName null for a default
 * @param name the last part of the property's name, such as {@code ttl}
 * @param value the value, with the type that the setting has
 */
record Setting(@Nullable String cacheName, String name, Object value) {
    /** The cache's name is in the first group if it has brackets, and otherwise in the second. */
    private static final Pattern PROPERTY =
            Pattern.compile("lapse\\.(?:defaults|caches(?:\\.?\\[(.+)]|\\.(.+)))\\.([^.]+)");

    /** What a properties file gives as the value when a colon or a space has ended the property's name early. */
    private static final Pattern REST_OF_A_NAME = Pattern.compile(".*\\.[a-z]+(-[a-z]+)*\\s*[=:\\s].*");

    private static final Pattern COMMENT = Pattern.compile("\\s[#!]");
    private static final Pattern INVISIBLE = Pattern.compile("[\\p{C}\\p{Z}&&[^ ]]");
    private static final Pattern QUOTE = Pattern.compile("[\"'`\\p{Pi}\\p{Pf}]");
    private static final Pattern WILDCARD_OR_VARIABLE = Pattern.compile("\\*|\\$\\{");

    /** Outside brackets, these suggest a list of names, a pattern or a typing error. */
    private static final Pattern NEEDS_BRACKETS = Pattern.compile("[\\[\\]{}<>,|?]|^\\.|\\.\\.|\\.$");

    private static final Pattern SHORT_DURATION = Pattern.compile("([+-]?\\d+)(ns|us|ms|s|m|h|d)");
    private static final Map<String, ChronoUnit> UNITS = Map.of(
            "ns", ChronoUnit.NANOS,
            "us", ChronoUnit.MICROS,
            "ms", ChronoUnit.MILLIS,
            "s", ChronoUnit.SECONDS,
            "m", ChronoUnit.MINUTES,
            "h", ChronoUnit.HOURS,
            "d", ChronoUnit.DAYS);

    /** Throws {@link IllegalArgumentException} with the cause if the property is not understood. */
    static Setting parse(String property, String text) {
        require(!COMMENT.matcher(text).find(), "a comment needs a line of its own");
        Matcher invisible = INVISIBLE.matcher(property + "=" + text.strip());
        if (invisible.find()) {
            throw new IllegalArgumentException(String.format(
                    "it has the invisible character U+%04X", invisible.group().codePointAt(0)));
        }
        require(
                !property.startsWith("lapse.caches")
                        || !REST_OF_A_NAME.matcher(text).matches(),
                "a colon, space or = ends a property's name; escape it with a backslash, as in users\\:byId");
        Matcher parts = PROPERTY.matcher(property);
        require(parts.matches(), "a property is lapse.defaults.<setting> or lapse.caches.<name>.<setting>");
        boolean hasBrackets = parts.group(1) != null;
        String cacheName = parts.group(hasBrackets ? 1 : 2);
        if (cacheName != null) {
            checkCacheName(cacheName, hasBrackets);
        }
        return new Setting(
                cacheName,
                parts.group(3),
                parseValue(parts.group(3), text.strip().toLowerCase(Locale.ROOT)));
    }

    /** A name is matched exactly, so one that was meant in another way would leave its cache without the setting. */
    private static void checkCacheName(String cacheName, boolean hasBrackets) {
        require(cacheName.equals(cacheName.strip()), "a cache's name cannot start or end with a space");
        require(!QUOTE.matcher(cacheName).find(), "write the cache's name without quotes");
        require(
                !WILDCARD_OR_VARIABLE.matcher(cacheName).find(),
                "a cache's name cannot have wildcards or variables; name each cache, or use lapse.defaults");
        require(
                hasBrackets || !NEEDS_BRACKETS.matcher(cacheName).find(),
                "a property names one cache; if " + cacheName + " is its exact name, write lapse.caches[" + cacheName
                        + "]");
    }

    private static Object parseValue(String setting, String value) {
        require(!QUOTE.matcher(value).lookingAt(), "write the value without quotes");
        return switch (setting) {
            case "maximum-size" -> number(value, Long::valueOf, "a whole number");
            case "ttl", "idle-timeout" -> duration(value);
            case "jitter" -> number(value, text -> new BigDecimal(text).doubleValue(), "a fraction such as 0.2");
            case "eviction" -> choice(value, Map.of("lru", Eviction.LRU, "adaptive", Eviction.ADAPTIVE));
            case "store-by-value", "record-stats" -> choice(value, Map.of("true", true, "false", false));
            default ->
                throw new IllegalArgumentException("the settings are maximum-size, ttl, idle-timeout, jitter,"
                        + " eviction, store-by-value and record-stats");
        };
    }

    private static <T> T number(String value, Function<String, T> parser, String expected) {
        try {
            return parser.apply(value);
        } catch (NumberFormatException notANumber) {
            throw new IllegalArgumentException("it must be " + expected, notANumber);
        }
    }

    private static <T> T choice(String value, Map<String, T> choices) {
        T chosen = choices.get(value);
        if (chosen == null) {
            throw new IllegalArgumentException("it must be " + String.join(" or ", new TreeSet<>(choices.keySet())));
        }
        return chosen;
    }

    /** Takes the forms that Spring Boot does, except a number alone, which other caches read as seconds. */
    private static Duration duration(String value) {
        Matcher brief = SHORT_DURATION.matcher(value);
        try {
            return brief.matches()
                    ? Duration.of(Long.parseLong(brief.group(1)), requireNonNull(UNITS.get(brief.group(2))))
                    : Duration.parse(value);
        } catch (DateTimeParseException | ArithmeticException | NumberFormatException notADuration) {
            throw new IllegalArgumentException(
                    "it must be a duration with its unit, such as 500ms, 30s, 10m, 2h, 1d or PT30S", notADuration);
        }
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
