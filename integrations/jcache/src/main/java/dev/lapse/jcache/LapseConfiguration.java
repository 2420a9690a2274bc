package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import dev.lapse.Eviction;
import java.time.Duration;
import java.util.Objects;
import java.util.function.UnaryOperator;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.configuration.Factory;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.expiry.EternalExpiryPolicy;
import javax.cache.expiry.ExpiryPolicy;
import org.jspecify.annotations.Nullable;

/**
 * A JCache configuration that also has Lapse's options. An option that is not set is taken from the defaults in the
 * manager's {@linkplain LapseCachingProvider properties}. Without a maximum in either, a cache has no bound,
 * unless it is one of Hibernate's regions.
 *
 * <pre>{@code
 * Cache<Long, Book> books = manager.createCache("books", new LapseConfiguration<Long, Book>()
 *         .setMaximumSize(10_000)
 *         .setTtl(Duration.ofMinutes(10))
 *         .setTypes(Long.class, Book.class));
 * }</pre>
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class LapseConfiguration<K, V> extends MutableConfiguration<K, V> {
    private static final long serialVersionUID = 1;

    /** The maximum, the lifetimes and the policy. */
    private Settings settings = Settings.NONE;

    /** Null for Java serialization. */
    private @Nullable Factory<? extends UnaryOperator<Object>> copierFactory;

    /** Whether the expiry was chosen, so that it overrides a manager's default even if it is JCache's own default. */
    private boolean expiryWasSet;

    /** The same for storing by value. */
    private boolean storeByValueWasSet;

    /** The same for statistics. */
    private boolean statisticsWereSet;

    /** Creates a configuration with JCache's defaults: no expiry, and store by value. */
    public LapseConfiguration() {}

    /**
     * Creates a copy of a configuration.
     *
     * @param configuration any JCache configuration
     */
    public LapseConfiguration(CompleteConfiguration<K, V> configuration) {
        super(configuration);
        if (configuration instanceof LapseConfiguration<K, V> other) {
            settings = other.settings;
            copierFactory = other.copierFactory;
            expiryWasSet = other.expiryWasSet;
            storeByValueWasSet = other.storeByValueWasSet;
            statisticsWereSet = other.statisticsWereSet;
        }
    }

    /**
     * Sets the maximum number of entries, which the cache never exceeds.
     *
     * @param maximumSize the most entries; with zero the cache stores nothing
     * @return this configuration
     * @throws IllegalArgumentException if {@code maximumSize} is negative
     */
    public LapseConfiguration<K, V> setMaximumSize(long maximumSize) {
        return override(new Settings(maximumSize, null, null, null, null));
    }

    /**
     * Sets how long an entry lives after it is created or updated. This takes the place of the expiry policy.
     *
     * @param ttl the lifetime; with zero the cache stores nothing
     * @return this configuration
     * @throws IllegalArgumentException if {@code ttl} is under a millisecond and not zero
     */
    public LapseConfiguration<K, V> setTtl(Duration ttl) {
        return override(new Settings(null, requireNonNull(ttl, "ttl"), null, null, null));
    }

    /**
     * Makes an entry also expire when it has not been used for the given time. It never extends a lifetime.
     *
     * @param idleTimeout how long an entry may go unused
     * @return this configuration
     * @throws IllegalArgumentException if {@code idleTimeout} is under a millisecond and not zero
     */
    public LapseConfiguration<K, V> setIdleTimeout(Duration idleTimeout) {
        return override(new Settings(null, null, requireNonNull(idleTimeout, "idleTimeout"), null, null));
    }

    /**
     * Shortens each lifetime by a random amount, so that entries written together do not expire together.
     *
     * @param fraction the largest part of a lifetime that may be taken off
     * @return this configuration
     * @throws IllegalArgumentException if {@code fraction} is not from 0 to 1
     */
    public LapseConfiguration<K, V> setJitter(double fraction) {
        return override(new Settings(null, null, null, fraction, null));
    }

    /**
     * Sets how a full cache chooses the entry to evict.
     *
     * @param eviction the policy; the default is {@link Eviction#LRU}
     * @return this configuration
     */
    public LapseConfiguration<K, V> setEviction(Eviction eviction) {
        return override(new Settings(null, null, null, null, requireNonNull(eviction, "eviction")));
    }

    /**
     * Sets how a cache that stores by value copies its keys and values, in place of Java serialization. Strings,
     * numbers and other JDK types that cannot change are never copied.
     *
     * @param copierFactory creates a thread-safe function that returns an equal copy of any key or value
     * @return this configuration
     */
    public LapseConfiguration<K, V> setCopierFactory(Factory<? extends UnaryOperator<Object>> copierFactory) {
        this.copierFactory = requireNonNull(copierFactory, "copierFactory");
        return this;
    }

    /**
     * Sets the expiry policy, in place of any {@linkplain #setTtl TTL}.
     *
     * @param factory creates the policy; null for no expiry
     * @return this configuration
     */
    @Override
    public MutableConfiguration<K, V> setExpiryPolicyFactory(@Nullable Factory<? extends ExpiryPolicy> factory) {
        settings = settings.withoutTtl();
        expiryWasSet = true;
        return super.setExpiryPolicyFactory(factory);
    }

    @Override
    public MutableConfiguration<K, V> setStoreByValue(boolean storeByValue) {
        storeByValueWasSet = true;
        return super.setStoreByValue(storeByValue);
    }

    @Override
    public MutableConfiguration<K, V> setStatisticsEnabled(boolean enabled) {
        statisticsWereSet = true;
        return super.setStatisticsEnabled(enabled);
    }

    boolean hasOwnExpiry() {
        return expiryWasSet || !EternalExpiryPolicy.factoryOf().equals(getExpiryPolicyFactory());
    }

    boolean hasOwnStoreByValue() {
        return storeByValueWasSet || !isStoreByValue();
    }

    boolean hasOwnStatistics() {
        return statisticsWereSet || isStatisticsEnabled();
    }

    /** Changes nothing if a setting is invalid. */
    LapseConfiguration<K, V> override(Settings changed) {
        changed.validate();
        settings = changed.orElse(settings);
        return this;
    }

    Settings settings() {
        return settings;
    }

    @Nullable
    Factory<? extends UnaryOperator<Object>> copierFactory() {
        return copierFactory;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof MutableConfiguration<?, ?> configuration) || !super.equals(other)) {
            return false;
        }
        LapseConfiguration<?, ?> complete = new LapseConfiguration<>(configuration);
        return settings.equals(complete.settings) && Objects.equals(copierFactory, complete.copierFactory);
    }

    @Override
    public int hashCode() {
        return super.hashCode();
    }
}
