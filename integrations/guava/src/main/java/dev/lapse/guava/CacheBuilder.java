package dev.lapse.guava;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilderSpec;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.cache.RemovalListener;
import com.google.common.cache.Weigher;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Builds Guava's {@link Cache} and {@link LoadingCache} on Lapse. Import this class in place of {@link
 * com.google.common.cache.CacheBuilder}, whose methods it has, apart from those for weak and soft references.
 *
 * <pre>{@code
 * LoadingCache<Long, User> users = CacheBuilder.newBuilder()
 *         .maximumSize(10_000)
 *         .expireAfterWrite(10, TimeUnit.MINUTES)
 *         .build(CacheLoader.from(db::findUser));
 * }</pre>
 *
 * <p>The caches behave as Guava documents. In addition the size is exact, nothing is evicted before the maximum is
 * reached, entries expire while the cache is idle, and a key that is invalidated while it loads is not stored. The page
 * {@code docs/guava.md} lists the other differences.
 *
 * <p>As in Guava, setting an option twice throws {@link IllegalStateException}, a negative argument {@link
 * IllegalArgumentException}, and a null one {@link NullPointerException}. A builder is not thread-safe.
 *
 * @param <K> the most general type of keys
 * @param <V> the most general type of values
 */
@SuppressWarnings("deprecation") // Older versions of Guava have only the methods that take a TimeUnit.
public final class CacheBuilder<K, V> {
    /** Is given every option too, so that the arguments are checked as by Guava. It builds nothing. */
    private final com.google.common.cache.CacheBuilder<Object, Object> checks =
            com.google.common.cache.CacheBuilder.newBuilder();

    private final Options<K, V> options = new Options<>();
    private boolean isFromSpec;

    private CacheBuilder() {}

    /**
     * Returns a builder whose caches have no maximum and no expiry.
     *
     * @return a new builder
     */
    public static CacheBuilder<Object, Object> newBuilder() {
        return new CacheBuilder<>();
    }

    /**
     * Returns a builder with the options of a specification.
     *
     * @param spec the specification
     * @return a new builder
     * @throws IllegalArgumentException if {@code spec} asks for weak or soft references
     */
    public static CacheBuilder<Object, Object> from(CacheBuilderSpec spec) {
        CacheBuilder<Object, Object> builder = newBuilder();
        builder.isFromSpec = true;
        for (String option : Splitter.on(',').omitEmptyStrings().split(spec.toParsableString())) {
            List<String> parts = Splitter.on('=').trimResults().splitToList(option);
            builder.set(parts.get(0), parts.get(parts.size() - 1));
        }
        return builder;
    }

    /**
     * Returns a builder with the options of a string in the format of {@link CacheBuilderSpec}.
     *
     * @param spec options such as {@code "maximumSize=10000,expireAfterWrite=10m"}
     * @return a new builder
     * @throws IllegalArgumentException if {@code spec} is invalid, or asks for weak or soft references
     */
    public static CacheBuilder<Object, Object> from(String spec) {
        return from(CacheBuilderSpec.parse(spec));
    }

    /** Guava has checked the text. */
    private void set(String option, String value) {
        switch (option) {
            case "initialCapacity" -> initialCapacity(Integer.parseInt(value));
            case "concurrencyLevel" -> concurrencyLevel(Integer.parseInt(value));
            case "maximumSize" -> maximumSize(Long.parseLong(value));
            case "maximumWeight" -> maximumWeight(Long.parseLong(value));
            case "expireAfterWrite" -> expireAfterWrite(durationOf(value));
            case "expireAfterAccess" -> expireAfterAccess(durationOf(value));
            case "refreshAfterWrite", "refreshInterval" -> refreshAfterWrite(durationOf(value));
            case "recordStats" -> recordStats();
            default ->
                throw new IllegalArgumentException(
                        option + " is not supported, as Lapse has no weak or soft references");
        }
    }

    private static Duration durationOf(String value) {
        TimeUnit unit = switch (value.charAt(value.length() - 1)) {
            case 'd' -> TimeUnit.DAYS;
            case 'h' -> TimeUnit.HOURS;
            case 'm' -> TimeUnit.MINUTES;
            default -> TimeUnit.SECONDS;
        };
        return Duration.ofNanos(unit.toNanos(Long.parseLong(value.substring(0, value.length() - 1))));
    }

    /**
     * Returns the Lapse cache that holds a cache's entries, as for {@code save}, {@code setMaximum} or its meters. Calls
     * to it are not counted in the Guava cache's statistics, except for what they evict.
     *
     * @param <K> the type of keys
     * @param <V> the type of values
     * @param cache a cache that this class has built
     * @return the cache inside it
     * @throws IllegalArgumentException if this class has not built {@code cache}
     */
    public static <K, V> dev.lapse.Cache<K, V> unwrap(Cache<K, V> cache) {
        if (requireNonNull(cache, "cache") instanceof ManualCache<K, V> own) {
            return own.lapse;
        }
        throw new IllegalArgumentException(
                cache.getClass().getName() + " was not built by " + CacheBuilder.class.getName());
    }

    /**
     * Has no effect, as the cache grows when it needs to.
     *
     * @param initialCapacity a number of entries
     * @return this builder
     */
    public CacheBuilder<K, V> initialCapacity(int initialCapacity) {
        checks.initialCapacity(initialCapacity);
        return this;
    }

    /**
     * Has no effect, as the cache chooses the number of its segments.
     *
     * @param concurrencyLevel a positive number of threads
     * @return this builder
     */
    public CacheBuilder<K, V> concurrencyLevel(int concurrencyLevel) {
        checks.concurrencyLevel(concurrencyLevel);
        return this;
    }

    /**
     * Sets the maximum number of entries. A full cache evicts the least recently used.
     *
     * @param maximumSize the most entries that the cache may hold
     * @return this builder
     */
    public CacheBuilder<K, V> maximumSize(long maximumSize) {
        checks.maximumSize(maximumSize);
        options.maximumSize = maximumSize;
        return this;
    }

    /**
     * Sets the maximum total weight of the entries, which needs a {@link #weigher}.
     *
     * @param maximumWeight the most that the entries may weigh together
     * @return this builder
     */
    public CacheBuilder<K, V> maximumWeight(long maximumWeight) {
        checks.maximumWeight(maximumWeight);
        options.maximumWeight = maximumWeight;
        return this;
    }

    /**
     * Sets the weigher for {@link #maximumWeight}. An entry is weighed when it is written.
     *
     * @param <K1> the type of keys
     * @param <V1> the type of values
     * @param weigher returns the weight of a key and its value
     * @return this builder, with narrower types
     */
    public <K1 extends K, V1 extends V> CacheBuilder<K1, V1> weigher(Weigher<? super K1, ? super V1> weigher) {
        checkState(options.weigher == null, "weigher was already set");
        if (!isFromSpec) {
            checks.weigher(weigher);
        }
        CacheBuilder<K1, V1> narrowed = narrowed();
        narrowed.options.weigher = requireNonNull(weigher, "weigher");
        return narrowed;
    }

    /**
     * Makes each entry expire when the given time has passed since it was written.
     *
     * @param duration the lifetime, of which whole milliseconds count
     * @return this builder
     */
    public CacheBuilder<K, V> expireAfterWrite(Duration duration) {
        return expireAfterWrite(TimeUnit.NANOSECONDS.convert(duration), TimeUnit.NANOSECONDS);
    }

    /**
     * As {@link #expireAfterWrite(Duration)}.
     *
     * @param duration the lifetime
     * @param unit the unit of {@code duration}
     * @return this builder
     */
    public CacheBuilder<K, V> expireAfterWrite(long duration, TimeUnit unit) {
        checks.expireAfterWrite(duration, unit);
        options.ttl = Duration.ofNanos(unit.toNanos(duration));
        return this;
    }

    /**
     * Makes each entry expire when it has been neither read nor written for the given time.
     *
     * @param duration how long an entry may go unused, of which whole milliseconds count
     * @return this builder
     */
    public CacheBuilder<K, V> expireAfterAccess(Duration duration) {
        return expireAfterAccess(TimeUnit.NANOSECONDS.convert(duration), TimeUnit.NANOSECONDS);
    }

    /**
     * As {@link #expireAfterAccess(Duration)}.
     *
     * @param duration how long an entry may go unused
     * @param unit the unit of {@code duration}
     * @return this builder
     */
    public CacheBuilder<K, V> expireAfterAccess(long duration, TimeUnit unit) {
        checks.expireAfterAccess(duration, unit);
        options.idleTimeout = Duration.ofNanos(unit.toNanos(duration));
        return this;
    }

    /**
     * Makes the first read of an entry that is older than the given time call {@link CacheLoader#reload}, on the reading
     * thread. The other reads return the old value meanwhile.
     *
     * @param duration a positive age
     * @return this builder
     */
    public CacheBuilder<K, V> refreshAfterWrite(Duration duration) {
        return refreshAfterWrite(TimeUnit.NANOSECONDS.convert(duration), TimeUnit.NANOSECONDS);
    }

    /**
     * As {@link #refreshAfterWrite(Duration)}.
     *
     * @param duration a positive age
     * @param unit the unit of {@code duration}
     * @return this builder
     */
    public CacheBuilder<K, V> refreshAfterWrite(long duration, TimeUnit unit) {
        checks.refreshAfterWrite(duration, unit);
        options.refreshAfter = Duration.ofNanos(unit.toNanos(duration));
        return this;
    }

    /**
     * Sets the source of time, as for a test. It is read from any thread, a background thread too.
     *
     * @param ticker a thread-safe source of nanoseconds
     * @return this builder
     */
    public CacheBuilder<K, V> ticker(Ticker ticker) {
        checks.ticker(ticker);
        options.ticker = ticker;
        return this;
    }

    /**
     * Sets the listener for entries that leave. As in Guava, a call runs the notifications that are waiting before it
     * returns, unless another thread has taken them. Lapse's background thread does so too, when an entry expires by
     * itself. What the listener throws is logged.
     *
     * @param <K1> the type of keys
     * @param <V1> the type of values
     * @param listener a thread-safe listener
     * @return this builder, with narrower types
     */
    public <K1 extends K, V1 extends V> CacheBuilder<K1, V1> removalListener(
            RemovalListener<? super K1, ? super V1> listener) {
        var unused = checks.removalListener(listener);
        CacheBuilder<K1, V1> narrowed = narrowed();
        narrowed.options.listener = listener;
        return narrowed;
    }

    /**
     * Makes the cache record the statistics that {@link Cache#stats} returns, which are otherwise zero.
     *
     * @return this builder
     */
    public CacheBuilder<K, V> recordStats() {
        options.recordsStats = true;
        return this;
    }

    /**
     * Builds a cache that loads missing values with the given loader.
     *
     * @param <K1> the type of keys
     * @param <V1> the type of values
     * @param loader computes the value of a key
     * @return a new, empty cache
     * @throws IllegalStateException if only one of {@link #maximumWeight} and {@link #weigher} has been set
     */
    public <K1 extends K, V1 extends V> LoadingCache<K1, V1> build(CacheLoader<? super K1, V1> loader) {
        checkWeights();
        return new CacheWithLoader<>(this.<K1, V1>narrowed().options, requireNonNull(loader, "loader"));
    }

    /**
     * Builds a cache that has no loader of its own.
     *
     * @param <K1> the type of keys
     * @param <V1> the type of values
     * @return a new, empty cache
     * @throws IllegalStateException if only one of {@link #maximumWeight} and {@link #weigher} has been set, or if {@code
     *     refreshAfterWrite} has been set
     */
    public <K1 extends K, V1 extends V> Cache<K1, V1> build() {
        checkWeights();
        checkState(options.refreshAfter == null, "refreshAfterWrite requires a LoadingCache");
        return new ManualCache<>(this.<K1, V1>narrowed().options, null);
    }

    /** Code may give a weigher to a builder whose specification, from a file, turns out to have no weight. */
    private void checkWeights() {
        checkState(options.maximumWeight == null || options.weigher != null, "maximumWeight requires weigher");
        checkState(
                options.weigher == null || options.maximumWeight != null || isFromSpec,
                "weigher requires maximumWeight");
    }

    @SuppressWarnings("unchecked") // The options only consume keys and values.
    private <K1 extends K, V1 extends V> CacheBuilder<K1, V1> narrowed() {
        return (CacheBuilder<K1, V1>) this;
    }

    /** Returns the options in the form that Guava's builder gives, which is not specified. */
    @Override
    public String toString() {
        return checks.toString();
    }
}
