package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheEntry;
import dev.lapse.CacheStats;
import dev.lapse.Lease;
import dev.lapse.Tagged;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.load.LoadInvalidator;
import dev.lapse.engine.load.LoadTable;
import dev.lapse.engine.load.ReadThrough;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Cache}. It checks the arguments, and passes each call to the layer that does the work. Any thread.
 */
public final class EngineCache<K, V> implements Cache<K, V> {
    private final Store<K, V> store;
    private final Reader<K, V> reader;
    private final Writer<K, V> writer;
    private final @Nullable Stats stats;
    private final AtomicUpdates<K, V> updates;
    final ReadThrough<K, V> loading;
    private final MapView<K, V> map;
    private final long defaultTtl;

    private record ValueAndDeadline<V>(V value, Instant deadline) implements CacheEntry<V> {}

    /** Creates an empty cache from settings that have a clock. */
    public EngineCache(Settings<K, V> settings) {
        Preloader.prepareFor(settings);
        List<LoadTable<K, V>> loadTables = LoadTable.forSegments(settings);
        store = new Store<>(settings, loadTables);
        reader = store.reader;
        writer = store.writer;
        stats = store.stats;
        updates = new AtomicUpdates<>(store, settings.renewOnUpdate);
        loading = new ReadThrough<>(settings, store, loadTables);
        map = new MapView<>(this, store, updates, new LoadInvalidator<>(store, loadTables));
        defaultTtl = store.options.defaultTtl;
    }

    public Store<K, V> store() {
        return store;
    }

    @Override
    public @Nullable V get(K key) {
        return store.recordRead(key, reader.get(requireNonNull(key, "key"), Reader.Mode.USE));
    }

    @Override
    public @Nullable V peek(K key) {
        return map.peek(key);
    }

    @Override
    public @Nullable CacheEntry<V> entry(K key) {
        Snapshot<K, V> seen = store.recordRead(key, reader.snapshot(requireNonNull(key, "key"), Reader.Mode.USE));
        return seen == null ? null : new ValueAndDeadline<>(seen.value(), Deadlines.instant(seen.deadline()));
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        return loading.get(requireNonNull(key, "key"), requireNonNull(loader, "loader"));
    }

    @Override
    public @Nullable Lease<V> lease(K key) {
        return store.releasesValues()
                ? store.recordRead(key, reader.lease(requireNonNull(key, "key"), Reader.Mode.USE))
                : Cache.super.lease(key);
    }

    @Override
    public @Nullable Lease<V> lease(K key, Function<? super K, ? extends @Nullable V> loader) {
        return store.releasesValues()
                ? loading.lease(requireNonNull(key, "key"), requireNonNull(loader, "loader"))
                : Cache.super.lease(key, loader);
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        return loading.getAll(requireNonNull(keys, "keys"), requireNonNull(loader, "loader"));
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        return loading.getAsync(requireNonNull(key, "key"), requireNonNull(loader, "loader"));
    }

    @Override
    public void set(K key, V value) {
        set(key, value, defaultTtl, Deadlines.NEVER);
    }

    @Override
    public void set(K key, V value, Duration ttl) {
        set(key, value, millis(ttl), Deadlines.NEVER);
    }

    @Override
    public void set(K key, V value, Instant deadline) {
        set(key, value, Deadlines.NEVER, millis(deadline));
    }

    private void set(K key, V value, long ttl, long deadline) {
        writer.set(requireNonNull(key, "key"), requireNonNull(value, "value"), ttl, deadline, Time.UNREAD);
    }

    @Override
    public boolean setIfAbsent(K key, V value) {
        return setIfAbsent(key, value, defaultTtl, Deadlines.NEVER);
    }

    @Override
    public boolean setIfAbsent(K key, V value, Duration ttl) {
        return setIfAbsent(key, value, millis(ttl), Deadlines.NEVER);
    }

    @Override
    public boolean setIfAbsent(K key, V value, Instant deadline) {
        return setIfAbsent(key, value, Deadlines.NEVER, millis(deadline));
    }

    private boolean setIfAbsent(K key, V value, long ttl, long deadline) {
        return updates.setIfAbsent(requireNonNull(key, "key"), requireNonNull(value, "value"), ttl, deadline);
    }

    @Override
    public @Nullable V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function) {
        return updates.update(requireNonNull(key, "key"), requireNonNull(function, "function"));
    }

    @Override
    public @Nullable V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function, Duration ttl) {
        return updates.update(requireNonNull(key, "key"), requireNonNull(function, "function"), millis(ttl));
    }

    @Override
    public boolean setDeadline(K key, Instant deadline) {
        return updates.setDeadline(requireNonNull(key, "key"), millis(deadline));
    }

    private static long millis(Duration ttl) {
        return Deadlines.millis(requireNonNull(ttl, "ttl"));
    }

    private static long millis(Instant deadline) {
        return Deadlines.millis(requireNonNull(deadline, "deadline"));
    }

    @Override
    public @Nullable V remove(K key) {
        return store.remove(requireNonNull(key, "key"), Time.UNREAD);
    }

    @Override
    public boolean removeIf(BiPredicate<? super K, ? super V> filter) {
        return map.removeIf(requireNonNull(filter, "filter"));
    }

    @Override
    public long count() {
        return store.count(Time.UNREAD);
    }

    @Override
    public long weight() {
        return store.weight();
    }

    @Override
    public long maximum() {
        return store.maximum();
    }

    @Override
    public void setMaximum(long maximum) {
        if (maximum < 0) {
            throw new IllegalArgumentException("maximum must not be negative: " + maximum);
        }
        checkBounded("setMaximum");
        store.setMaximum(maximum);
    }

    @Override
    public Map<K, V> hottest(int limit) {
        if (limit < 0) {
            throw new IllegalArgumentException("limit must not be negative: " + limit);
        }
        checkBounded("hottest");
        return store.hottest(limit);
    }

    private void checkBounded(String method) {
        if (!store.isBounded()) {
            throw new IllegalStateException(method + " needs a cache that was built with maximumSize or maximumWeight");
        }
    }

    @Override
    public Tagged<K, V> tagged(Object tag) {
        if (!store.options.hasTags()) {
            throw new IllegalStateException("tagged needs a cache that was built with tags(...)");
        }
        return new TagView<>(store, requireNonNull(tag, "tag"));
    }

    @Override
    public CacheStats stats() {
        if (stats == null) {
            throw new IllegalStateException("stats needs a cache that was built with recordStats()");
        }
        // Expirations must not depend on how far the reaper has got.
        store.purge(store.now());
        return stats.snapshot();
    }

    @Override
    public SortedMap<Long, Double> sizing() {
        return store.sizing();
    }

    @Override
    public ConcurrentMap<K, V> asMap() {
        return map;
    }

    @Override
    public void cleanUp() {
        loading.cleanUp();
        store.cleanUp();
    }

    @Override
    public void clear() {
        store.clear();
    }

    @Override
    public void close() {
        store.close();
    }
}
