package dev.lapse;

import dev.lapse.engine.base.Settings;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongBiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The options of a string that was given to {@link CacheBuilder#spec}. For one thread. */
final class Spec {
    private static final Pattern SHORT_DURATION = Pattern.compile("(.+)([dhms])", Pattern.CASE_INSENSITIVE);

    private @Nullable Long maximumSize;
    private @Nullable Long maximumWeight;
    private @Nullable Duration expireAfterWrite;
    private @Nullable Duration expireAfterAccess;
    private @Nullable Duration refreshAfterWrite;
    private boolean recordStats;

    private Spec() {}

    static Spec parse(String text) {
        Spec spec = new Spec();
        Set<String> seen = new HashSet<>();
        for (String option : text.split(",", -1)) {
            if (!option.isBlank()) {
                String[] parts = option.split("=", 2);
                String name = parts[0].strip();
                if (!seen.add(name)) {
                    throw invalid(name, "is given twice");
                }
                spec.set(name, parts.length == 1 ? null : parts[1].strip());
            }
        }
        if (spec.maximumSize != null && spec.maximumWeight != null) {
            throw invalid("maximumSize", "cannot be combined with maximumWeight");
        }
        return spec;
    }

    private void set(String name, @Nullable String value) {
        switch (name) {
            case "initialCapacity" -> number(name, value);
            case "maximumSize" -> maximumSize = number(name, value);
            case "maximumWeight" -> maximumWeight = number(name, value);
            case "expireAfterWrite" -> expireAfterWrite = duration(name, value);
            case "expireAfterAccess" -> expireAfterAccess = duration(name, value);
            case "refreshAfterWrite" -> {
                refreshAfterWrite = duration(name, value);
                if (refreshAfterWrite.isZero()) {
                    throw invalid(name, "must be positive: " + value);
                }
            }
            case "recordStats" -> {
                if (value != null) {
                    throw invalid(name, "takes no value: " + value);
                }
                recordStats = true;
            }
            case "weakKeys", "weakValues", "softValues" ->
                throw invalid(name, "is not supported, as Lapse holds keys and values strongly; set a maximum instead");
            default ->
                throw invalid(
                        name,
                        "is unknown. The options are maximumSize, maximumWeight, expireAfterWrite,"
                                + " expireAfterAccess, refreshAfterWrite, recordStats and initialCapacity");
        }
    }

    /** Sets the maximum first, as only that can fail. */
    <K, V> void applyTo(Settings<K, V> settings) {
        if (maximumSize != null) {
            settings.setMaximumSize(maximumSize);
        }
        if (maximumWeight != null) {
            ToLongBiFunction<? super K, ? super V> weigher = settings.weigher();
            if (weigher == null) {
                throw invalid("maximumWeight", "needs a weigher; call maximumWeight(maximum, weigher) before spec");
            }
            settings.setMaximumWeight(maximumWeight, weigher);
        }
        if (expireAfterWrite != null) {
            settings.defaultTtl = expireAfterWrite;
        }
        if (expireAfterAccess != null) {
            settings.idleTimeout = expireAfterAccess;
        }
        if (refreshAfterWrite != null) {
            settings.refreshAfter = refreshAfterWrite;
        }
        settings.recordStats |= recordStats;
    }

    private static long number(String name, @Nullable String value) {
        String text = present(name, value);
        try {
            return notNegative(name, text, parseLong(text));
        } catch (NumberFormatException notANumber) {
            throw invalid(name, "must be a whole number: " + text);
        }
    }

    private static Duration duration(String name, @Nullable String value) {
        String text = present(name, value);
        Duration duration;
        try {
            Matcher brief = SHORT_DURATION.matcher(text);
            duration = !text.toUpperCase(Locale.ROOT).contains("P") && brief.matches()
                    ? Duration.ofSeconds(TimeUnit.SECONDS.convert(parseLong(brief.group(1)), unit(brief.group(2))))
                    : Duration.parse(text);
        } catch (NumberFormatException | DateTimeParseException notADuration) {
            throw invalid(name, "must be a duration such as 30s, 10m, 2h, 1d or PT0.5S: " + text);
        }
        notNegative(name, text, duration.toSeconds());
        return duration;
    }

    private static TimeUnit unit(String letter) {
        return switch (letter.toLowerCase(Locale.ROOT)) {
            case "d" -> TimeUnit.DAYS;
            case "h" -> TimeUnit.HOURS;
            case "m" -> TimeUnit.MINUTES;
            default -> TimeUnit.SECONDS;
        };
    }

    /** Allows underscores between digits, as Java does. */
    private static long parseLong(String text) {
        return Long.parseLong(text.replaceAll("(?<=\\d)_+(?=\\d)", ""));
    }

    private static String present(String name, @Nullable String value) {
        if (value == null || value.isEmpty()) {
            throw invalid(name, "needs a value");
        }
        return value;
    }

    private static long notNegative(String name, String text, long number) {
        if (number < 0) {
            throw invalid(name, "must not be negative: " + text);
        }
        return number;
    }

    private static IllegalArgumentException invalid(String name, String problem) {
        return new IllegalArgumentException("the spec's option '" + name + "' " + problem);
    }
}
