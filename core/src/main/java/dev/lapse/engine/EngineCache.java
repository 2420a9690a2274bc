package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheEntry;
import dev.lapse.CacheSettings;
import dev.lapse.CacheStats;
import dev.lapse.Lease;
import dev.lapse.SavedEntry;
import dev.lapse.Tagged;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Keys;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.load.ReadThrough;
import dev.lapse.engine.load.Source;
import dev.lapse.engine.sizing.Sizing;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.WarmStart;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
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
    private final @Nullable Sizing<K, V> sizing;
    private final AtomicUpdates<K, V> updates;
    final ReadThrough<K, V> loading;
    private final MapView<K, V> map;
    private final boolean releasesValues;
    private final long defaultTtl;
    private final Write.Kind updateKind;
    private final CacheSettings settings;

    private record ValueAndDeadline<V>(V value, Instant deadline) implements CacheEntry<V> {}

    /** Creates an empty cache from settings that have a clock. */
    public EngineCache(Settings<K, V> settings) {
        sizing = settings.recordSizing ? new Sizing<>(settings, this::store) : null;
        store = new Store<>(settings, sizing);
        reader = store.reader;
        writer = store.writer;
        stats = store.stats;
        releasesValues = store.releasesValues();
        updates = new AtomicUpdates<>(store);
        updateKind = settings.renewOnUpdate ? Write.Kind.COMPUTE : Write.Kind.UPDATE;
        loading = new ReadThrough<>(settings, store);
        map = new MapView<>(this, store, updates);
        defaultTtl = store.options.defaultTtl;
        this.settings = BuiltSettings.of(settings);
    }

    public Store<K, V> store() {
        return store;
    }

    @Override
    public CacheSettings settings() {
        return settings;
    }

    /** Refuses a read whose value could be released while the caller uses it. */
    void checkNoLeaseNeeded(String method) {
        if (releasesValues) {
            throw new IllegalStateException(
                    method + " cannot be used on a cache with onRelease, because the value could"
                            + " be released while it is in use; call lease instead");
        }
    }

    @Override
    public @Nullable V get(K key) {
        checkNoLeaseNeeded("get");
        V value = reader.get(requireNonNull(key, "key"), Reader.Mode.USE);
        // An array is never a hit, so only a miss need check for one.
        return store.recordRead(value == null ? Keys.check(key) : key, value);
    }

    @Override
    public @Nullable V peek(K key) {
        return map.peek(key);
    }

    @Override
    public Map<K, V> getAll(Iterable<? extends K> keys) {
        checkNoLeaseNeeded("getAll");
        Map<K, V> found = new LinkedHashMap<>();
        for (K key : Keys.<K>copyOf(keys)) {
            V value = get(key);
            if (value != null) {
                found.put(key, value);
            }
        }
        return Collections.unmodifiableMap(found);
    }

    @Override
    public @Nullable CacheEntry<V> entry(K key) {
        checkNoLeaseNeeded("entry");
        return store.recordRead(key, entry(key, Reader.Mode.USE));
    }

    @Override
    public @Nullable CacheEntry<V> peekEntry(K key) {
        return entry(key, Reader.Mode.PEEK);
    }

    private @Nullable CacheEntry<V> entry(K key, Reader.Mode mode) {
        while (true) {
            long offset = store.time.offset();
            Snapshot<K, V> seen = reader.snapshot(Keys.check(key), mode);
            CacheEntry<V> entry =
                    seen == null ? null : new ValueAndDeadline<>(seen.value(), store.time.instantOf(seen.deadline()));
            // A step of the wall clock must not come between the deadline and its instant.
            if (store.time.offset() == offset) {
                return entry;
            }
        }
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        checkNoLeaseNeeded("get");
        requireNonNull(loader, "loader");
        V value = loading.readIfFresh(Keys.check(key));
        return value != null ? value : loading.refreshOrLoad(key, Source.of(loader));
    }

    @Override
    public @Nullable Lease<V> lease(K key) {
        return store.releasesValues()
                ? store.recordRead(key, reader.lease(Keys.check(key), Reader.Mode.USE))
                : PlainLease.of(get(key));
    }

    @Override
    public @Nullable Lease<V> lease(K key, Function<? super K, ? extends @Nullable V> loader) {
        return store.releasesValues()
                ? loading.lease(Keys.check(key), Source.of(requireNonNull(loader, "loader")))
                : PlainLease.of(get(key, loader));
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        checkNoLeaseNeeded("getAll");
        return loading.getAll(keys, Source.ofBulk(requireNonNull(loader, "loader")));
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        checkNoLeaseNeeded("getAsync");
        requireNonNull(loader, "loader");
        V value = loading.readIfFresh(Keys.check(key));
        return value != null
                ? CompletableFuture.completedFuture(value)
                : loading.refreshOrLoadAsync(key, Source.ofAsync(loader), null);
    }

    @Override
    public void set(K key, V value) {
        set(Write.Kind.SET, key, value, defaultTtl);
    }

    @Override
    public void set(K key, V value, Duration ttl) {
        set(Write.Kind.SET_TTL, key, value, millis(ttl));
    }

    @Override
    public void set(K key, V value, Instant deadline) {
        set(Write.Kind.SET_INSTANT, key, value, millis(deadline));
    }

    private void set(Write.Kind kind, K key, V value, long limit) {
        writer.set(kind, Keys.check(key), requireNonNull(value, "value"), limit, Time.UNREAD);
    }

    @Override
    public boolean setIfAbsent(K key, V value) {
        return setIfAbsent(Write.Kind.SET, key, value, defaultTtl);
    }

    @Override
    public boolean setIfAbsent(K key, V value, Duration ttl) {
        return setIfAbsent(Write.Kind.SET_TTL, key, value, millis(ttl));
    }

    @Override
    public boolean setIfAbsent(K key, V value, Instant deadline) {
        return setIfAbsent(Write.Kind.SET_INSTANT, key, value, millis(deadline));
    }

    private boolean setIfAbsent(Write.Kind kind, K key, V value, long limit) {
        return updates.setIfAbsent(kind, Keys.check(key), requireNonNull(value, "value"), limit);
    }

    @Override
    public @Nullable V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function) {
        return updates.update(Keys.check(key), requireNonNull(function, "function"), updateKind, defaultTtl);
    }

    @Override
    public @Nullable V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function, Duration ttl) {
        return updates.update(Keys.check(key), requireNonNull(function, "function"), Write.Kind.SET_TTL, millis(ttl));
    }

    @Override
    public boolean setDeadline(K key, Instant deadline) {
        return updates.setDeadline(Keys.check(key), millis(deadline));
    }

    private static long millis(Duration ttl) {
        return Deadlines.millis(requireNonNull(ttl, "ttl"));
    }

    private static long millis(Instant deadline) {
        return Deadlines.millis(requireNonNull(deadline, "deadline"));
    }

    @Override
    public @Nullable V remove(K key) {
        return store.remove(Keys.check(key), Time.UNREAD);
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
        try {
            store.setMaximum(maximum);
        } finally {
            if (sizing != null) {
                sizing.onNewMaximum();
            }
        }
    }

    @Override
    public Map<K, V> hottest(int limit) {
        if (limit < 0) {
            throw new IllegalArgumentException("limit must not be negative: " + limit);
        }
        checkBounded("hottest");
        return store.hottest(limit);
    }

    @Override
    public List<SavedEntry<K, V>> save() {
        checkNoLeaseNeeded("save");
        return WarmStart.save(store);
    }

    @Override
    public long restore(Iterable<? extends SavedEntry<? extends K, ? extends V>> entries) {
        return WarmStart.restore(store, requireNonNull(entries, "entries"));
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
        return new TagView<>(store, Keys.checkNotArray(requireNonNull(tag, "tag"), "a tag"));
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
        if (sizing == null) {
            throw new IllegalStateException("sizing needs a cache that was built with recordSizing()");
        }
        return sizing.hitRates();
    }

    @Override
    public ConcurrentMap<K, V> asMap() {
        return map;
    }

    @Override
    public void cleanUp() {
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
