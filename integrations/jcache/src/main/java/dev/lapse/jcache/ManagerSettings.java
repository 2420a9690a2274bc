package dev.lapse.jcache;

import static java.util.Objects.requireNonNullElse;

import dev.lapse.Eviction;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import javax.cache.CacheException;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.expiry.ModifiedExpiryPolicy;
import org.jspecify.annotations.Nullable;

/** A manager's defaults and its settings for named caches, and their order of precedence. Any thread, once created. */
final class ManagerSettings {
    private static final String GIVEN = "the manager's properties";

    /** The values by the names of their settings. */
    private final Map<String, Object> defaults = new HashMap<>();

    private final Map<String, Map<String, Object>> named = new HashMap<>();

    /** The given properties, and those of the file that they do not replace. */
    final Properties properties;

    ManagerSettings(URI uri, ClassLoader classLoader, Properties given) {
        List<Map.Entry<String, String>> file = SettingsFile.read(uri, classLoader);
        Map<String, String> overrides = lapseProperties(given);
        parse(file, SettingsFile.nameOf(uri)).forEach(this::set);
        parse(overrides.entrySet(), GIVEN).forEach(this::set);
        properties = (Properties) given.clone();
        file.forEach(line -> properties.put(line.getKey(), overrides.getOrDefault(line.getKey(), line.getValue())));
    }

    private void set(Setting setting) {
        String cacheName = setting.cacheName();
        (cacheName == null ? defaults : named.computeIfAbsent(cacheName, name -> new HashMap<>()))
                .put(setting.name(), setting.value());
    }

    Set<String> cacheNames() {
        return named.keySet();
    }

    /** Throws unless these settings include each of the given ones, since an open manager cannot take new settings. */
    void requireInEffect(Properties given) {
        for (Setting setting : parse(lapseProperties(given).entrySet(), GIVEN)) {
            String cacheName = setting.cacheName();
            Map<String, Object> section = cacheName == null ? defaults : named.getOrDefault(cacheName, Map.of());
            if (!setting.value().equals(section.get(setting.name()))) {
                throw new CacheException("the manager is already open without the given " + setting.name() + " for "
                        + requireNonNullElse(cacheName, "the defaults")
                        + "; pass it in the first call for this URI, put it in the file, or use another URI");
            }
        }
    }

    /** Returns a copy of a cache's configuration, with the defaults below it and the cache's own settings above it. */
    <K, V> LapseConfiguration<K, V> applyTo(String cacheName, Configuration<K, V> given) {
        LapseConfiguration<K, V> result = new LapseConfiguration<>(
                given instanceof CompleteConfiguration<K, V> complete
                        ? complete
                        : new MutableConfiguration<K, V>()
                                .setTypes(given.getKeyType(), given.getValueType())
                                .setStoreByValue(given.isStoreByValue()));
        Settings inherited = result.hasOwnExpiry() ? settingsIn(defaults).withoutTtl() : settingsIn(defaults);
        if (Regions.isTimestamps(cacheName)) {
            requireNoLimit(cacheName, result);
            inherited = Settings.NONE;
        }
        Map<String, Object> own = named.getOrDefault(cacheName, Map.of());
        Settings settings = settingsIn(own).orElse(result.settings()).orElse(inherited);
        Duration ttl = settings.ttl();
        if (ttl != null) {
            result.setExpiryPolicyFactory(ModifiedExpiryPolicy.factoryOf(
                    new javax.cache.expiry.Duration(TimeUnit.MILLISECONDS, TimeUnit.MILLISECONDS.convert(ttl))));
        }
        result.override(settings);
        if (choose("store-by-value", own, result.hasOwnStoreByValue()) instanceof Boolean storeByValue) {
            result.setStoreByValue(storeByValue);
        }
        if (choose("record-stats", own, result.hasOwnStatistics()) instanceof Boolean recordStats) {
            result.setStatisticsEnabled(recordStats);
        }
        return result;
    }

    /** Returns null if the configuration in code is to stand. */
    private @Nullable Object choose(String setting, Map<String, Object> own, boolean isSetInCode) {
        return own.containsKey(setting) || isSetInCode ? own.get(setting) : defaults.get(setting);
    }

    private static void requireNoLimit(String cacheName, LapseConfiguration<?, ?> configuration) {
        Expiry expiry = new Expiry(configuration.getExpiryPolicyFactory().create());
        boolean expires = expiry.givesALifetime();
        UserCode.close(expiry.policy);
        if (expires || configuration.settings().hasLimit()) {
            throw new CacheException("the cache " + cacheName + " cannot have a maximum or a lifetime: "
                    + Regions.WHY_TIMESTAMPS_HAVE_NO_LIMIT);
        }
    }

    /** The other properties may be a framework's. */
    private static Map<String, String> lapseProperties(Properties given) {
        Map<String, String> texts = new TreeMap<>();
        given.stringPropertyNames().forEach(name -> texts.put(name, given.getProperty(name)));
        given.forEach((name, value) -> texts.put(name.toString(), value.toString()));
        texts.keySet().removeIf(name -> !name.startsWith("lapse."));
        return texts;
    }

    /** Parses the properties of one source, which must agree with each other. */
    private static List<Setting> parse(Iterable<Map.Entry<String, String>> properties, String source) {
        record Key(@Nullable String cacheName, String name) {}
        Map<Key, Setting> settings = new HashMap<>();
        for (Map.Entry<String, String> property : properties) {
            try {
                Setting setting = Setting.parse(property.getKey(), property.getValue());
                validate(setting);
                Setting earlier = settings.put(new Key(setting.cacheName(), setting.name()), setting);
                if (earlier != null && !earlier.equals(setting)) {
                    throw new IllegalArgumentException("it is set twice, to different values; keep one");
                }
            } catch (IllegalArgumentException invalid) {
                throw new CacheException(
                        property.getKey() + "=" + property.getValue() + " in " + source + " is invalid: "
                                + invalid.getMessage(),
                        invalid);
            }
        }
        return List.copyOf(settings.values());
    }

    private static void validate(Setting setting) {
        Settings settings = settingsIn(Map.of(setting.name(), setting.value()));
        settings.validate();
        String cacheName = setting.cacheName();
        if (cacheName != null && Regions.isTimestamps(cacheName) && settings.hasLimit()) {
            throw new IllegalArgumentException(Regions.WHY_TIMESTAMPS_HAVE_NO_LIMIT);
        }
    }

    private static Settings settingsIn(Map<String, Object> values) {
        return new Settings(
                (Long) values.get("maximum-size"),
                (Duration) values.get("ttl"),
                (Duration) values.get("idle-timeout"),
                (Double) values.get("jitter"),
                (Eviction) values.get("eviction"));
    }
}
