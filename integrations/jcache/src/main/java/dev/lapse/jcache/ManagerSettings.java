package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import dev.lapse.Eviction;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.cache.CacheException;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.expiry.ModifiedExpiryPolicy;
import org.jspecify.annotations.Nullable;

/** A manager's defaults and its settings for named caches, parsed from properties. Any thread, once created. */
final class ManagerSettings {
    /** The name is in the first group, or without its brackets in the second. */
    private static final Pattern PROPERTY =
            Pattern.compile("lapse\\.(?:defaults|caches(?:\\.?\\[(.+)]|\\.(.+)))\\.([^.]+)");

    private static final Pattern SHORT_DURATION = Pattern.compile("([+-]?\\d+)(ns|us|ms|s|m|h|d|)");
    private static final Map<String, ChronoUnit> UNITS = Map.of(
            "ns", ChronoUnit.NANOS,
            "us", ChronoUnit.MICROS,
            "ms", ChronoUnit.MILLIS,
            "", ChronoUnit.MILLIS,
            "s", ChronoUnit.SECONDS,
            "m", ChronoUnit.MINUTES,
            "h", ChronoUnit.HOURS,
            "d", ChronoUnit.DAYS);

    /**
     * The cache in which Hibernate records when each table changed, under any prefix and its older names. If it lost an
     * entry, Hibernate would serve stale query results.
     */
    private static final Pattern TIMESTAMPS_REGION = Pattern.compile(
            "(.+\\.)?(default-update-timestamps-region|org\\.hibernate\\.cache\\.spi\\.(UpdateTimestampsCache|TimestampsRegion))");

    private final Section defaults = new Section();
    private final Map<String, Section> named = new HashMap<>();

    private static final class Section {
        Settings settings = Settings.NONE;

        @Nullable
        Boolean storeByValue;
    }

    /** Of the given properties, which may be a framework's, only those that start with {@code lapse.} are read. */
    ManagerSettings(URI uri, ClassLoader classLoader, Properties given) {
        Properties file = SettingsFile.read(uri, classLoader);
        for (String name : new TreeSet<>(file.stringPropertyNames())) {
            set(name, file.getProperty(name), uri.toString());
        }
        Map<Object, Object> overrides = new HashMap<>(given);
        given.stringPropertyNames().forEach(name -> overrides.put(name, given.getProperty(name)));
        overrides.forEach((name, value) -> {
            if (name.toString().startsWith("lapse.")) {
                set(name.toString(), value.toString(), "the manager's properties");
            }
        });
    }

    Set<String> cacheNames() {
        return named.keySet();
    }

    /** Returns a copy of a cache's configuration, with the defaults below it and the cache's own settings above it. */
    <K, V> LapseConfiguration<K, V> applyTo(String cacheName, Configuration<K, V> given) {
        LapseConfiguration<K, V> result = new LapseConfiguration<>(
                given instanceof CompleteConfiguration<K, V> complete
                        ? complete
                        : new MutableConfiguration<K, V>()
                                .setTypes(given.getKeyType(), given.getValueType())
                                .setStoreByValue(given.isStoreByValue()));
        Section own = named.getOrDefault(cacheName, new Section());
        Settings inherited = TIMESTAMPS_REGION.matcher(cacheName).matches() ? Settings.NONE : defaults.settings;
        if (result.hasOwnExpiry()) {
            inherited = inherited.withoutTtl();
        }
        result.override(own.settings.orElse(result.settings()).orElse(inherited));
        Duration ttl = result.settings().ttl();
        if (ttl != null) {
            result.setExpiryPolicyFactory(ModifiedExpiryPolicy.factoryOf(
                    new javax.cache.expiry.Duration(TimeUnit.MILLISECONDS, TimeUnit.MILLISECONDS.convert(ttl))));
        }
        if (own.storeByValue != null) {
            result.setStoreByValue(own.storeByValue);
        } else if (Boolean.FALSE.equals(defaults.storeByValue) && !result.storeByValueWasSet()) {
            result.setStoreByValue(false);
        }
        return result;
    }

    private void set(String property, String text, String source) {
        try {
            Matcher parts = PROPERTY.matcher(property);
            if (!parts.matches()) {
                throw new IllegalArgumentException("a property starts with lapse.defaults. or lapse.caches.<name>.");
            }
            String cacheName = parts.group(1) == null ? parts.group(2) : parts.group(1);
            Section section = cacheName == null ? defaults : named.computeIfAbsent(cacheName, name -> new Section());
            String value = text.strip().toLowerCase(Locale.ROOT);
            if (parts.group(3).equals("store-by-value")) {
                section.storeByValue = choice(value, Map.of("true", true, "false", false));
                return;
            }
            Settings setting = parse(parts.group(3), value);
            setting.validate();
            if (cacheName != null && TIMESTAMPS_REGION.matcher(cacheName).matches()) {
                throw new IllegalArgumentException("Hibernate's timestamps must never expire or be evicted");
            }
            section.settings = setting.orElse(section.settings);
        } catch (IllegalArgumentException invalid) {
            throw new CacheException(
                    property + "=" + text + " in " + source + " is invalid: " + invalid.getMessage(), invalid);
        }
    }

    private static Settings parse(String setting, String value) {
        return switch (setting) {
            case "maximum-size" -> new Settings(number(value, Long::valueOf, "a whole number"), null, null, null, null);
            case "ttl" -> new Settings(null, duration(value), null, null, null);
            case "idle-timeout" -> new Settings(null, null, duration(value), null, null);
            case "jitter" ->
                new Settings(
                        null,
                        null,
                        null,
                        number(value, text -> new BigDecimal(text).doubleValue(), "a fraction such as 0.2"),
                        null);
            case "eviction" ->
                new Settings(
                        null,
                        null,
                        null,
                        null,
                        choice(value, Map.of("lru", Eviction.LRU, "adaptive", Eviction.ADAPTIVE)));
            default ->
                throw new IllegalArgumentException(
                        "the settings are maximum-size, ttl, idle-timeout, jitter, eviction and store-by-value");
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

    /** Takes the forms that Spring Boot does. */
    private static Duration duration(String value) {
        Matcher brief = SHORT_DURATION.matcher(value);
        try {
            return brief.matches()
                    ? Duration.of(Long.parseLong(brief.group(1)), requireNonNull(UNITS.get(brief.group(2))))
                    : Duration.parse(value);
        } catch (DateTimeParseException | ArithmeticException | NumberFormatException notADuration) {
            throw new IllegalArgumentException(
                    "it must be a duration such as 500ms, 30s, 10m, 2h, 1d or PT30S", notADuration);
        }
    }
}
