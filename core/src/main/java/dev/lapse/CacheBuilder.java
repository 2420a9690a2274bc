package dev.lapse;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.EngineCache;
import dev.lapse.engine.EngineLoadingCache;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.load.LoaderSource;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A builder of {@link Cache} and {@link LoadingCache} instances, returned by {@link Cache#builder()}.
 *
 * <pre>{@code
 * Cache<Long, User> users = Cache.builder()
 *         .maximumSize(10_000)
 *         .defaultTtl(Duration.ofMinutes(10))
 *         .recordStats()
 *         .build();
 * }</pre>
 *
 * <p>Every option may be left out, and setting an option again replaces the earlier setting. A builder is not
 * thread-safe. It may build any number of independent caches.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class CacheBuilder<K, V> {
    /** Package-private so that tests can set the engine's test options. */
    final Settings<K, V> settings = new Settings<>();

    private boolean clockWasSet;

    CacheBuilder() {
        settings.clock = InstantSource.system();
    }

    /**
     * Sets the name by which the cache's log messages refer to it. Names need not be unique.
     *
     * @param name the name
     * @return this builder
     */
    public CacheBuilder<K, V> name(String name) {
        settings.name = requireNonNull(name, "name");
        return this;
    }

    /**
     * Sets the maximum number of entries. A full cache drops an expired entry if it has one, and otherwise evicts the
     * entry that the {@linkplain #eviction eviction policy} chooses.
     *
     * @param maximumSize the most entries that the cache may hold; with zero the cache stores nothing
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumSize} is negative
     * @throws IllegalStateException if {@link #maximumWeight} has been set
     */
    public CacheBuilder<K, V> maximumSize(long maximumSize) {
        settings.setMaximumSize(maximumSize);
        return this;
    }

    /**
     * Sets the maximum total weight of the entries, which is enforced as strictly as {@link #maximumSize}. A value is
     * weighed when it is written.
     *
     * <ul>
     *   <li>A value that is heavier than the maximum leaves its key absent and evicts nothing.
     *   <li>A value of weight zero is never evicted.
     *   <li>A negative weight makes the write throw {@link IllegalArgumentException} and change nothing.
     * </ul>
     *
     * @param maximumWeight the most that the entries may weigh together
     * @param weigher returns the weight of a key and its value
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumWeight} is negative
     * @throws IllegalStateException if {@link #maximumSize} has been set
     */
    public CacheBuilder<K, V> maximumWeight(long maximumWeight, ToLongBiFunction<? super K, ? super V> weigher) {
        settings.setMaximumWeight(maximumWeight, requireNonNull(weigher, "weigher"));
        return this;
    }

    /**
     * Returns whether a maximum size or weight has been set. Code that lets other code configure this builder can use
     * the result to add a default maximum.
     *
     * @return true if {@link #maximumSize} or {@link #maximumWeight} has been set
     */
    public boolean hasMaximum() {
        return settings.hasMaximum();
    }

    /**
     * Sets how a full cache chooses the live entry to evict. The policy has no effect without a maximum.
     *
     * @param eviction the policy; the default is {@link Eviction#LRU}
     * @return this builder
     */
    public CacheBuilder<K, V> eviction(Eviction eviction) {
        settings.eviction = requireNonNull(eviction, "eviction");
        return this;
    }

    /**
     * Sets the lifetime of entries that are written without a TTL or deadline of their own.
     *
     * @param defaultTtl the lifetime; with zero such writes store nothing
     * @return this builder
     * @throws IllegalArgumentException if {@code defaultTtl} is negative
     */
    public CacheBuilder<K, V> defaultTtl(Duration defaultTtl) {
        settings.defaultTtl = notNegative(defaultTtl, "defaultTtl");
        return this;
    }

    /**
     * Makes an entry also expire when it has been neither read nor written for the given time. Using an entry never
     * extends it past the end of its lifetime.
     *
     * @param idleTimeout how long an entry may go unused; with zero the cache stores nothing
     * @return this builder
     * @throws IllegalArgumentException if {@code idleTimeout} is negative
     */
    public CacheBuilder<K, V> idleTimeout(Duration idleTimeout) {
        settings.idleTimeout = notNegative(idleTimeout, "idleTimeout");
        return this;
    }

    /**
     * Shortens each TTL, and each wait for a refresh, by a random amount, so that entries written together neither
     * expire nor are refreshed together. With a fraction of 0.2, ten minutes become eight to ten minutes. Deadlines
     * given as instants are not changed.
     *
     * @param fraction the largest part of a TTL or wait that may be taken off
     * @return this builder
     * @throws IllegalArgumentException if {@code fraction} is not from 0 to 1
     */
    public CacheBuilder<K, V> jitter(double fraction) {
        if (!(fraction >= 0 && fraction <= 1)) {
            throw new IllegalArgumentException("jitter must be from 0 to 1: " + fraction);
        }
        settings.jitter = fraction;
        return this;
    }

    /**
     * Makes the cache remember for the given time that a load found a key absent. Until then, a read of that key with a
     * loader returns null without calling the loader. Writing or removing the key drops its absent marker at once.
     *
     * <p>Absent markers are not entries: they are never counted or listed, and they evict nothing. A cache keeps a
     * bounded number of markers and drops the oldest first.
     *
     * <p><b>Implementation note:</b> a cache keeps about as many markers as its maximum size or, with a maximum
     * weight, as it has entries, and at least 4,096. With no maximum it keeps about 65,536.
     *
     * @param absentTtl how long to remember an absent key; with zero, the default, no markers are kept
     * @return this builder
     * @throws IllegalArgumentException if {@code absentTtl} is negative
     */
    public CacheBuilder<K, V> absentTtl(Duration absentTtl) {
        settings.absentTtl = notNegative(absentTtl, "absentTtl");
        return this;
    }

    /**
     * Makes the cache remember for the given time that a load failed, so that a source that is down is not called for
     * every read. Until then, a read of that key with a loader gets the same exception without calling the loader.
     * Writing or removing the key, or {@link LoadingCache#refresh}, ends that at once.
     *
     * <p>An exception from the loader is remembered, for every key of a bulk load, and so is the {@link #loadTimeout}
     * of a loader that was called. An {@link Error}, an interrupt of the loading thread and an executor's refusal are
     * not. Nor is the failed refresh of a key that has a value, as that value stays. Remembered failures are not
     * entries: they are never counted or listed, and they evict nothing. {@link CacheStats#cachedFailures} counts the
     * reads that get one.
     *
     * <p><b>Implementation note:</b> a cache remembers 4,000 to 5,000 failures, and drops the oldest first.
     *
     * @param failureTtl how long to remember a failure; with zero, the default, none is remembered
     * @return this builder
     * @throws IllegalArgumentException if {@code failureTtl} is negative
     */
    public CacheBuilder<K, V> failureTtl(Duration failureTtl) {
        settings.failureTtl = notNegative(failureTtl, "failureTtl");
        return this;
    }

    /**
     * Makes the cache reload an entry in the background once the given time has passed since it was loaded or set.
     * After that point, the first read with a loader returns the current value and starts that loader: on the
     * {@link #executor} if it blocks, and on the calling thread if it returns a future. If the refresh ends on the
     * calling thread before the read does, the read returns the new value. A {@link LoadingCache} calls {@link
     * Loader#reload}. An entry that nobody reads is not refreshed, and a refresh is no use of the entry for an {@link
     * #idleTimeout} or for eviction.
     *
     * <p>The map view's {@code compute} and {@code merge} restart an entry's age. {@link Cache#update(Object,
     * java.util.function.Function) update} does not, unless it comes during the refresh and so takes its place.
     *
     * <p>The result is stored like the result of any load. If that would give the new value no deadline, the new value
     * gets a lifetime as long as the old value's. A null result, or a value whose {@linkplain #expiresAt own expiry}
     * has passed, removes the entry.
     *
     * <p>A failed refresh is logged, and a later read tries again after a delay that grows with each failure. One whose
     * future is cancelled is tried again too, but is neither logged nor counted. The old value still expires at its
     * deadline. The result of a refresh that is still running at that deadline is dropped, and a later miss starts a
     * load of its own. A refresh that hangs gets further attempts, as any load does.
     *
     * <p><b>Implementation note:</b> the first delay is a second, or a sixteenth of the time left if that is less. Each
     * further delay is twice as long, up to five minutes. A read that is nested in 16 or more loaders or their
     * callbacks leaves the refresh to a later read.
     *
     * @param refreshAfter the age at which a value is refreshed; it works with or without a TTL
     * @return this builder
     * @throws IllegalArgumentException if {@code refreshAfter} is not positive
     */
    public CacheBuilder<K, V> refreshAfter(Duration refreshAfter) {
        settings.refreshAfter = positive(refreshAfter, "refreshAfter");
        return this;
    }

    /**
     * Makes a read with a loader that finds a refresh due wait for the new value. The read returns the old value if the
     * refresh fails or takes longer than the given time, or if the thread is interrupted. So a stale value is served
     * only while its source is down or slow, and still never past its deadline: if the old value expires during the
     * wait, the read is a miss.
     *
     * <p>Every such read waits for as long as the refresh is running. After a failure, reads return the old value at
     * once until the next attempt is due. {@code getAll} waits once for all its keys, and {@code getAsync} delays its
     * future. The time is measured by {@link System#nanoTime}. Without {@link #refreshAfter} or {@link #refreshAt},
     * {@code build} throws {@link IllegalStateException}.
     *
     * @param refreshWait the longest that a read waits; with zero, the default, it returns the old value at once
     * @return this builder
     * @throws IllegalArgumentException if {@code refreshWait} is negative
     */
    public CacheBuilder<K, V> refreshWait(Duration refreshWait) {
        settings.refreshWait = notNegative(refreshWait, "refreshWait");
        return this;
    }

    /**
     * As {@link #refreshAfter}, but the refresh is due once a fraction of each entry's own lifetime has passed. This
     * suits values whose lifetimes differ, such as tokens. An entry that never expires is not refreshed by this option.
     * With both options, the earlier time applies. If no loaded value could be refreshed, because the cache has none of
     * {@link #defaultTtl}, {@link #expiresAt} and {@code refreshAfter}, {@code build} throws
     * {@link IllegalStateException}.
     *
     * @param fraction the part of an entry's lifetime after which the entry is refreshed
     * @return this builder
     * @throws IllegalArgumentException if {@code fraction} is not above 0 and below 1
     */
    public CacheBuilder<K, V> refreshAt(double fraction) {
        if (!(fraction > 0 && fraction < 1)) {
            throw new IllegalArgumentException("refreshAt must be above 0 and below 1: " + fraction);
        }
        settings.refreshAt = fraction;
        return this;
    }

    /**
     * Sets a function that gives each value's own expiry, such as the expiry time inside a token. An entry expires at
     * that instant or at the end of its lifetime, whichever comes first. The function is called when a value is written
     * or its deadline is moved. If the function throws, the write throws the same exception and changes nothing.
     *
     * @param expiresAt returns the instant at which a value expires, or null if the value has no expiry of its own
     * @return this builder
     */
    public CacheBuilder<K, V> expiresAt(BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt) {
        settings.expiresAt = requireNonNull(expiresAt, "expiresAt");
        return this;
    }

    /**
     * Makes {@link Cache#update(Object, java.util.function.Function) update} start the default TTL and the age for a
     * refresh again, as the map view's {@code compute} does. A TTL or instant that was given for the entry is kept.
     *
     * <p>Without this option an update keeps the default TTL running, as a counter for a fixed window needs.
     *
     * @return this builder
     */
    public CacheBuilder<K, V> renewOnUpdate() {
        settings.renewOnUpdate = true;
        return this;
    }

    /**
     * Sets options from a string in the format of Caffeine's {@code CaffeineSpec}, such as
     * {@code "maximumSize=10000,expireAfterWrite=10m,recordStats"}. A duration is a whole number followed by {@code d},
     * {@code h}, {@code m} or {@code s}, or is in ISO 8601's form, such as {@code PT0.5S}.
     *
     * <ul>
     *   <li>{@code maximumSize} and {@code recordStats} are the options of the same name.
     *   <li>{@code maximumWeight} replaces the maximum of an earlier call to {@link #maximumWeight}, and keeps its
     *       weigher.
     *   <li>{@code expireAfterWrite} is {@link #defaultTtl}, and {@code refreshAfterWrite} is {@link #refreshAfter}.
     *   <li>{@code expireAfterAccess} is {@link #idleTimeout}.
     *   <li>{@code initialCapacity} is checked and has no effect, as the cache grows when it needs to.
     * </ul>
     *
     * @param spec options separated by commas
     * @return this builder, which is unchanged if this method throws
     * @throws IllegalArgumentException if an option is repeated, has a bad value, or is one that Lapse lacks, such as
     *     {@code weakKeys}; the message names the option
     * @throws IllegalStateException if this builder has the other kind of maximum
     */
    public CacheBuilder<K, V> spec(String spec) {
        Spec.parse(requireNonNull(spec, "spec")).applyTo(settings);
        return this;
    }

    /**
     * Sets the clock on which deadlines are measured. The clock may step forward or back, and TTLs follow its steps.
     * Only on the JDK's system clock does a step back leave TTLs unchanged. After a step, reads and counts are correct
     * at once, and memory is freed and notifications are sent within a second. The clock is read
     * from any thread and under the cache's locks, so it must be fast and must not call the cache.
     *
     * @param clock the source of time, such as any {@link java.time.Clock}; the default is the wall clock
     * @return this builder
     * @throws IllegalStateException if {@link #coarseClock} has been set
     */
    public CacheBuilder<K, V> clock(InstantSource clock) {
        requireNonNull(clock, "clock");
        checkOneClock(settings.coarseClock != null);
        settings.clock = clock;
        clockWasSet = true;
        return this;
    }

    /**
     * Lets hits use a cheaper clock until the entry's deadline is near. Reading the wall clock is much of the cost of a
     * hit. Expiry stays exact to the millisecond as long as the coarse clock is never behind;
     * {@link CoarseClock#ticking} can fall behind. Writes, counts and reads under an {@link #idleTimeout} still use the
     * wall clock, and a {@code getAll} with a loader reads it once for all its hits.
     *
     * @param coarseClock a clock that is never behind the wall clock
     * @return this builder
     * @throws IllegalStateException if {@link #clock} has been set
     */
    public CacheBuilder<K, V> coarseClock(CoarseClock coarseClock) {
        requireNonNull(coarseClock, "coarseClock");
        checkOneClock(clockWasSet);
        settings.coarseClock = coarseClock;
        return this;
    }

    private static void checkOneClock(boolean hasTheOther) {
        if (hasTheOther) {
            throw new IllegalStateException("clock and coarseClock cannot be combined");
        }
    }

    /**
     * Sets the listener that is notified of each value that leaves the cache or could not be stored.
     *
     * @param listener the listener, which must be thread-safe
     * @return this builder
     */
    public CacheBuilder<K, V> onRemoval(RemovalListener<? super K, ? super V> listener) {
        settings.listener = requireNonNull(listener, "listener");
        return this;
    }

    /**
     * Makes the cache own its values, such as connections or files, and release each exactly once: when it is no longer
     * in the cache and its last {@link Lease} has been closed. Read such values through {@link Cache#lease}. {@code
     * get}, {@code getAll}, their asynchronous forms, {@code entry}, {@code save}, and the map view's {@code get} and {@code
     * computeIfAbsent} throw {@link IllegalStateException}. Writes, removals, {@code peek}, {@code hottest}, {@link
     * LoadingCache#refresh} and iteration work, but a value that they return may be released at any moment.
     *
     * <ul>
     *   <li>A value that was never stored is released too: one that lost to a write, was too heavy, had already
     *       expired, came after the {@link #loadTimeout} or after {@link Cache#close}, or was returned by an update
     *       that had to run again. So is the value given to {@code merge}.
     *   <li>A value stays the caller's if {@code setIfAbsent}, {@code putIfAbsent} or {@code replace} turns it down, or
     *       if the write that it was passed to throws. {@code setIfAbsent} turns a value down whenever it returns
     *       false, but the map view takes a value that passed its condition and then could not be stored.
     *   <li>Writing an instance again under its key does not release it. An instance that is written under two keys is
     *       released once for each.
     *   <li>If a key's old value has no open lease, its release ends before that key's loader starts again. The loading
     *       thread runs the release or waits for it. A refresh starts while the old value is still cached.
     *   <li>An update holds a lease on the old value while its function runs.
     * </ul>
     *
     * <p>The releaser runs outside every lock: on the {@link #executor} after the value's notification, or sooner on
     * the thread that closes the last lease, loads the key, or could not store the value. What it throws is logged.
     *
     * @param releaser frees a value's resources; it must be thread-safe
     * @return this builder
     */
    public CacheBuilder<K, V> onRelease(Releaser<? super K, ? super V> releaser) {
        settings.releaser = requireNonNull(releaser, "releaser");
        return this;
    }

    /**
     * Limits how long a load may hold up its key. Past the limit, the callers that are waiting for the load get a
     * {@link java.util.concurrent.TimeoutException}, the next caller starts a new load, and a late result is not
     * stored. A future fails with that exception; a blocking call throws a {@link
     * java.util.concurrent.CompletionException} with it as the cause. The limit applies to asynchronous loads, bulk
     * loads and refreshes too.
     *
     * <p>The loader is not interrupted. A caller that runs the loader on its own thread therefore still waits until the
     * loader returns, and then gets the result. The time is measured by {@link System#nanoTime}, not by the cache's
     * clock. A refresh that has timed out keeps its thread, and its retry takes another. For a load on the
     * {@link #executor}, the time includes its wait for a thread.
     *
     * @param loadTimeout the longest that one call to a loader may take; by default there is no limit
     * @return this builder
     * @throws IllegalArgumentException if {@code loadTimeout} is not positive
     */
    public CacheBuilder<K, V> loadTimeout(Duration loadTimeout) {
        settings.loadTimeout = positive(loadTimeout, "loadTimeout");
        return this;
    }

    /**
     * Sets a function that gives each entry's tags, so that {@link Cache#tagged} can find entries by tag. The function
     * is called when a value is written. Tags are compared like keys; they must not be null and must not change. If the
     * function throws, the write throws the same exception and changes nothing.
     *
     * @param tags returns the tags of a key and its value
     * @return this builder
     */
    public CacheBuilder<K, V> tags(BiFunction<? super K, ? super V, ? extends Collection<?>> tags) {
        settings.tags = requireNonNull(tags, "tags");
        return this;
    }

    /**
     * Makes the cache record the statistics that {@link Cache#stats} returns.
     *
     * @return this builder
     */
    public CacheBuilder<K, V> recordStats() {
        settings.recordStats = true;
        return this;
    }

    /**
     * Makes the cache estimate the hit rates that {@link Cache#sizing} returns. The cache must have a maximum, or
     * else {@code build} throws {@link IllegalStateException}.
     *
     * <p>The estimates keep a sample of the keys alive, with their tags, even when those are not in the cache. They
     * keep no value alive. Apart from those keys and tags, they take at most 2 MB whatever the maximum.
     *
     * @return this builder
     */
    public CacheBuilder<K, V> recordSizing() {
        settings.recordSizing = true;
        return this;
    }

    /**
     * Sets the executor that runs the listener, releases, and the blocking loaders of refreshes and of {@link
     * LoadingCache#getAsync}. It must either run each task or throw, and may run a task on the calling thread. If the
     * executor throws, notifications go to the default pool, and a refresh is tried again later.
     *
     * <p>By default all caches share two pools of daemon threads, one for listeners and one for loaders. Their threads
     * start on demand and end when idle. One cache can take only a few, and can always get them, so a listener or
     * loader that hangs does not hold up other caches.
     *
     * <p><b>Implementation note:</b> a cache takes at most 1 thread for its listener, 16 for refreshes and 16 for
     * asynchronous loads. If all 16 hang, it gets 16 more after a minute, again after two more minutes, and so on. A
     * thread ends after an idle second. Once 4,096 loads wait for a thread, the oldest that nobody waits for, or that
     * have waited a minute, fail with {@link java.util.concurrent.RejectedExecutionException}.
     *
     * @param executor the executor for notifications and refreshes
     * @return this builder
     */
    public CacheBuilder<K, V> executor(Executor executor) {
        settings.executor = requireNonNull(executor, "executor");
        return this;
    }

    /**
     * Builds a cache with this builder's options.
     *
     * @param <K1> the type of keys, which the compiler can infer from where the cache is assigned
     * @param <V1> the type of values
     * @return a new, empty cache
     */
    public <K1 extends K, V1 extends @Nullable V> Cache<K1, V1> build() {
        return new EngineCache<>(this.<K1, V1>narrowedSettings());
    }

    /**
     * Builds a cache with this builder's options that loads missing values by itself.
     *
     * @param <K1> the type of keys, which the compiler can infer from where the cache is assigned
     * @param <V1> the type of values
     * @param loader computes the value of a key
     * @return a new, empty cache
     */
    public <K1 extends K, V1 extends @Nullable V> LoadingCache<K1, V1> build(Loader<? super K1, V1> loader) {
        return new EngineLoadingCache<>(
                this.<K1, V1>narrowedSettings(),
                LoaderSource.<K1, V1>of(requireNonNull(loader, "loader"), settings.releaser != null));
    }

    /**
     * Builds a cache with this builder's options that loads missing values from a source that returns futures. Its
     * blocking reads wait for those futures.
     *
     * @param <K1> the type of keys, which the compiler can infer from where the cache is assigned
     * @param <V1> the type of values
     * @param loader starts computing the value of a key
     * @return a new, empty cache
     */
    public <K1 extends K, V1 extends @Nullable V> LoadingCache<K1, V1> buildAsync(AsyncLoader<? super K1, V1> loader) {
        return new EngineLoadingCache<>(
                this.<K1, V1>narrowedSettings(),
                LoaderSource.<K1, V1>ofAsync(requireNonNull(loader, "loader"), settings.releaser != null));
    }

    @SuppressWarnings("unchecked") // The options only consume keys and values.
    private <K1 extends K, V1 extends @Nullable V> Settings<K1, V1> narrowedSettings() {
        settings.checkCombination();
        return (Settings<K1, V1>) settings;
    }

    private static Duration positive(Duration duration, String option) {
        if (requireNonNull(duration, option).isNegative() || duration.isZero()) {
            throw new IllegalArgumentException(option + " must be positive: " + duration);
        }
        return duration;
    }

    private static Duration notNegative(Duration duration, String option) {
        if (requireNonNull(duration, option).isNegative()) {
            throw new IllegalArgumentException(option + " must not be negative: " + duration);
        }
        return duration;
    }
}
