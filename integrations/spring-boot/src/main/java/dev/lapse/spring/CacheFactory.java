package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Decides from the properties which caches may exist, and creates each with its settings. Thread-safe. */
final class CacheFactory {
    private final LapseProperties properties;
    private final List<LapseCacheCustomizer> customizers;
    private final @Nullable TwoLevelCaches twoLevelCaches;
    private final CacheSettings caffeineSpec;
    private final Set<String> listedNames;

    /** Creates the caches that are kept in Redis. It keeps the optional Redis classes out of this one. */
    interface TwoLevelCaches {
        /** Reads the application's configuration, and throws if it cannot be followed. Returns the caches that it names. */
        Collection<String> prepare();

        /**
         * Creates a cache.
         *
         * @param own those of the settings that are given for this cache in particular
         * @param defaultTtl the TTL for an entry to which neither the settings nor Spring give one
         */
        ManagedCache create(String name, CacheSettings settings, CacheSettings own, @Nullable Duration defaultTtl);
    }

    CacheFactory(
            LapseProperties properties,
            Environment environment,
            List<LapseCacheCustomizer> customizers,
            @Nullable TwoLevelCaches twoLevelCaches) {
        this.properties = properties;
        this.customizers = customizers;
        this.twoLevelCaches = twoLevelCaches;
        Binder binder = Binder.get(environment);
        caffeineSpec = CaffeineOptions.fromSpec(CaffeineOptions.specIn(environment));
        listedNames = new LinkedHashSet<>(springCacheNames(binder));
        if (listedNames.isEmpty() || !properties.onlyListedCaches()) {
            listedNames.addAll(properties.cacheNames());
        }
        if (properties.defaults().usesRedis()) {
            requireNoLocalLifetime(CustomizerProbe.ANY_NAME, properties.defaults());
        }
        if (properties.usesRedis()) {
            twoLevelCaches().prepare().stream()
                    .filter(name -> properties
                            .defaults()
                            .overriddenBy(properties.ownSettings(name))
                            .usesRedis())
                    .forEach(listedNames::add);
        }
    }

    static List<String> springCacheNames(Binder binder) {
        return binder.bind("spring.cache.cache-names", Bindable.listOf(String.class))
                .orElse(List.of());
    }

    /** Returns the caches to create at start-up, and throws if a closed list lacks one that has settings. */
    Collection<String> listedNames(Predicate<String> isRegion) {
        if (properties.onlyListedCaches()) {
            properties.requireListed(listedNames, isRegion);
        }
        return listedNames.stream().filter(isRegion.negate()).toList();
    }

    ManagedCache create(String name) {
        if (properties.onlyListedCaches() && !listedNames.contains(name)) {
            throw new IllegalArgumentException(
                    "There is no cache named '" + name + "', and lapse.only-listed-caches allows only " + listedNames);
        }
        CacheSettings own = properties.ownSettings(name);
        CacheSettings settings = properties.defaults().overriddenBy(own);
        if (settings.usesRedis()) {
            requireNoLocalLifetime(name, own);
            // The TTL of Spring's Redis configuration ranks above that of the spec.
            return twoLevelCaches()
                    .create(name, caffeineSpec.without("ttl").overriddenBy(settings), own, caffeineSpec.ttl());
        }
        if (own.redisMaximumBytes() != null || Objects.equals(own.shareValues(), false)) {
            throw new ConfigurationConflict(
                    "redis-maximum-bytes and share-values=false cannot apply to the cache '" + name
                            + "', which is not in Redis.",
                    "Remove that setting, or set lapse.caches." + name + ".redis=true.");
        }
        Long ownMaximum = own.maximumSize();
        LapseCacheCustomizer customizer = (same, builder) -> {
            if (ownMaximum != null) {
                builder.maximumSize(ownMaximum);
            }
            customizers.forEach(each -> each.customize(name, builder));
        };
        CacheSettings all = caffeineSpec.overriddenBy(settings);
        return createLocal(name, withoutUnusableDefaults(name, all, customizer).overriddenBy(own), customizer);
    }

    /** Throws if a cache in Redis is given a lifetime that only a local cache can have. */
    private void requireNoLocalLifetime(String name, CacheSettings own) {
        String prefix = name.equals(CustomizerProbe.ANY_NAME) ? "lapse.defaults" : "lapse.caches." + name;
        if (own.idleTimeout() != null) {
            throw new ConfigurationConflict(
                    prefix + ".idle-timeout cannot apply to a cache in Redis.",
                    "Set a ttl in its place, or set the idle-timeout only for caches that lack redis=true.");
        }
        for (LapseCacheCustomizer customizer : customizers) {
            if (CustomizerProbe.of(customizer, name).setsLifetime()) {
                throw new ConfigurationConflict(
                        "A LapseCacheCustomizer sets a lifetime for " + prefix
                                + ", and cannot apply to a cache in Redis.",
                        "Set " + prefix + ".ttl, and let the customizer act only on the names of local caches.");
            }
        }
    }

    /** Drops {@code refresh-at} and {@code refresh-wait} if the cache lacks what they need, as a default may. */
    private static CacheSettings withoutUnusableDefaults(
            String name, CacheSettings settings, LapseCacheCustomizer customizer) {
        boolean refreshes = settings.refreshAfter() != null || (settings.refreshAt() != null && settings.ttl() != null);
        if (refreshes || (settings.refreshAt() == null && settings.refreshWait() == null)) {
            return settings;
        }
        // A customizer may supply what the properties lack. Only a cache that has been built can tell.
        CacheSettings without = settings.without("refresh-at").without("refresh-wait");
        try (Cache<Object, Object> trial =
                builder(name, without, customizer).refreshWait(Duration.ZERO).build()) {
            boolean hasLifetime = trial.settings().defaultTtl().isPresent()
                    || trial.settings().hasExpiresAt();
            if (trial.settings().refreshes() || (hasLifetime && settings.refreshAt() != null)) {
                return settings;
            }
            return without;
        }
    }

    static ManagedCache createLocal(String name, CacheSettings settings, LapseCacheCustomizer customizer) {
        CacheBuilder<Object, Object> builder = builder(name, settings, customizer);
        try {
            return new ManagedCache(LocalStore.build(name, builder, settings), settings);
        } catch (IllegalStateException conflict) {
            throw new IllegalStateException("lapse.caches." + name + ": " + conflict.getMessage(), conflict);
        }
    }

    /** The settings' maximum is applied last, and only if there is none, so that a customizer can set a weight. */
    private static CacheBuilder<Object, Object> builder(
            String name, CacheSettings settings, LapseCacheCustomizer customizer) {
        CacheBuilder<Object, Object> builder = Cache.builder().name(name);
        settings.applyExceptMaximum(builder, "lapse.caches." + name);
        customizer.customize(name, builder);
        if (!builder.hasMaximum()) {
            builder.maximumSize(requireNonNullElse(settings.maximumSize(), CacheSettings.DEFAULT_MAXIMUM));
        }
        return builder;
    }

    private TwoLevelCaches twoLevelCaches() {
        if (twoLevelCaches == null) {
            throw new IllegalStateException("A lapse.* property sets redis=true, which needs the dependencies"
                    + " dev.lapse:lapse-redis and spring-boot-starter-data-redis");
        }
        return twoLevelCaches;
    }
}
