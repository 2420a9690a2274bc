package dev.lapse.spring;

import dev.lapse.Eviction;
import dev.lapse.jcache.LapseConfiguration;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.expiry.EternalExpiryPolicy;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.hibernate.cache.spi.AbstractRegionFactory;
import org.hibernate.cache.spi.RegionFactory;

/** What the {@code lapse.*} properties say of one of Hibernate's regions, in a JCache manager of Lapse's. */
final class RegionSettings {
    private static final List<String> APPLICABLE =
            List.of("maximum-size", "ttl", "idle-timeout", "jitter", "eviction", "record-stats");
    private static final List<String> APPLICABLE_TO_TIMESTAMPS = List.of("record-stats");

    private final CacheManager manager;
    private final String region;

    /** The region's name after any {@code hibernate.cache.region_prefix}. Properties may use either name. */
    private final String cacheName;

    private final Map<String, Object> own;
    private final Map<String, Object> defaults;

    RegionSettings(LapseProperties properties, JCacheRegionFactory factory, String region) {
        this.region = region;
        manager = factory.getCacheManager();
        cacheName = factory.qualify(region);
        own = properties
                .ownSettings(region)
                .overriddenBy(properties.ownSettings(cacheName))
                .toMap();
        defaults = properties.defaults().toMap();
        // The starter's defaults are also for Spring's caches, so those of the JCache file are the more specific.
        defaults.keySet().removeIf(setting -> manager.getProperties().containsKey("lapse.defaults." + setting));
    }

    List<String> names() {
        return List.of(region, cacheName);
    }

    boolean hasOwn() {
        return !own.isEmpty();
    }

    LapseConfiguration<Object, Object> toConfiguration() {
        LapseConfiguration<Object, Object> configuration = new LapseConfiguration<>();
        for (String setting : applicable()) {
            Object value = own.getOrDefault(setting, defaults.get(setting));
            if (value != null) {
                set(configuration, setting, value);
            }
        }
        return configuration;
    }

    /**
     * Throws an exception that names the property unless the region's cache has each of the region's own settings, and
     * each default limit or another value in its place.
     */
    void requireInEffect() {
        Cache<Object, Object> cache = manager.getCache(cacheName);
        own.forEach((setting, value) -> {
            if (!applicable().contains(setting)) {
                throw isTimestamps()
                        ? conflict(setting, "its entries must never expire or be evicted", "Remove the property.")
                        : conflict(
                                setting,
                                "a region takes only " + String.join(", ", APPLICABLE),
                                "Remove the property. If it is for a Spring cache, give that cache another name.");
            }
            if (cache == null || !isInEffect(cache, setting, value)) {
                throw configuredElsewhere(setting);
            }
        });
        for (String setting : applicable()) {
            // There is no cache if Hibernate has found one under the region's older name.
            if (cache != null && defaults.containsKey(setting) && lacksLimit(cache, setting)) {
                throw configuredElsewhere(setting);
            }
        }
    }

    private boolean lacksLimit(Cache<Object, Object> cache, String setting) {
        dev.lapse.Cache<?, ?> store = cache.unwrap(dev.lapse.Cache.class);
        return switch (setting) {
            // The maximum that the provider gives a region by default is not in its configuration.
            case "maximum-size" -> !isInEffect(cache, setting, store.maximum());
            case "ttl" ->
                EternalExpiryPolicy.factoryOf().equals(configurationOf(cache).getExpiryPolicyFactory());
            case "idle-timeout" -> store.settings().idleTimeout().isEmpty();
            default -> false;
        };
    }

    @SuppressWarnings("unchecked") // JCache takes the configuration's type as a class, which has no type arguments.
    private static LapseConfiguration<Object, Object> configurationOf(Cache<Object, Object> cache) {
        return cache.getConfiguration(LapseConfiguration.class);
    }

    private boolean isInEffect(Cache<Object, Object> cache, String setting, Object value) {
        LapseConfiguration<Object, Object> actual = configurationOf(cache);
        LapseConfiguration<Object, Object> wanted = new LapseConfiguration<>(actual);
        set(wanted, setting, value);
        return wanted.equals(actual);
    }

    private void set(LapseConfiguration<Object, Object> configuration, String setting, Object value) {
        try {
            switch (setting) {
                case "maximum-size" -> configuration.setMaximumSize((Long) value);
                case "ttl" -> configuration.setTtl((Duration) value);
                case "idle-timeout" -> configuration.setIdleTimeout((Duration) value);
                case "jitter" -> configuration.setJitter((Double) value);
                case "eviction" -> configuration.setEviction((Eviction) value);
                case "record-stats" -> configuration.setStatisticsEnabled((Boolean) value);
                default -> throw new AssertionError(setting);
            }
        } catch (IllegalArgumentException outOfRange) {
            throw conflict(setting, String.valueOf(outOfRange.getMessage()), "Change the value.");
        }
    }

    private List<String> applicable() {
        return isTimestamps() ? APPLICABLE_TO_TIMESTAMPS : APPLICABLE;
    }

    private boolean isTimestamps() {
        return region.equals(RegionFactory.DEFAULT_UPDATE_TIMESTAMPS_REGION_UNQUALIFIED_NAME)
                || AbstractRegionFactory.LEGACY_UPDATE_TIMESTAMPS_REGION_UNQUALIFIED_NAMES.contains(region);
    }

    private ConfigurationConflict configuredElsewhere(String setting) {
        return conflict(
                setting,
                "its cache is configured elsewhere",
                "Configure the region in one place, such as lapse.properties. Look in that file, for code or another"
                        + " application context that creates or opens the cache first, and for a region factory or"
                        + " session factory of your own.");
    }

    private ConfigurationConflict conflict(String setting, String reason, String action) {
        String prefix = own.containsKey(setting) ? "lapse.caches." + region : "lapse.defaults";
        return new ConfigurationConflict(
                prefix + "." + setting + " cannot apply to the Hibernate region " + region + ": " + reason + ".",
                action);
    }
}
