package dev.lapse;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lapse.ModelOptions.Limit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * What the contract and the Javadoc promise to a single thread, written as a map in LRU order and a scan. Time only
 * moves forward, and an entry leaves the map at its deadline, so every entry in the map is live.
 */
final class Model {
    static final long NEVER = Long.MAX_VALUE;
    static final double REFRESH_AT = 0.5;

    /** A value that carries what the weigher, the expiry function and the tags function return for it. */
    record Value(int id, long weight, long expiry, List<Integer> tags) {}

    record Notification(int key, Value value, RemovalCause cause) {}

    /** Stands for all three kinds of loader. The result is already complete unless the loader is asynchronous. */
    interface Loader extends Function<Set<Integer>, CompletableFuture<Map<Integer, Value>>> {}

    /** A TTL or instant, as the time at which it ends, and whether it was given in place of the default TTL. */
    record Lifetime(long end, boolean given) {}

    /** One write of a key. The next write makes a new entry. */
    private static final class Entry {
        int key;
        Value value;
        long lifetime;
        Lifetime limit;

        /** The deadline without the idle timeout. */
        long endOfLife;

        long deadline;
        long refreshTime;
        long retryDelay;
        boolean refreshWasStarted;
        boolean refreshTimeIsPromised = true;
    }

    /**
     * A load in progress. The old entry is null unless the load is a refresh. A value that matches a filter is stale.
     */
    private record Load(int key, Entry old, CompletableFuture<Value> result, List<Predicate<Value>> filters) {}

    private record Refresh(List<Entry> due, Loader loader) {}

    /** The notifications that the test has not yet matched with the cache's. */
    final List<Notification> notifications = new ArrayList<>();

    private final ModelOptions options;
    private final Map<Integer, Entry> entries = new LinkedHashMap<>();
    private final Map<Integer, Load> validLoads = new HashMap<>();
    private final IdentityHashMap<Load, RemovalCause> beatenLoads = new IdentityHashMap<>();
    private final Map<Integer, Long> absentUntil = new HashMap<>();
    private final Queue<Refresh> queuedRefreshes = new ArrayDeque<>();
    private long now;
    private long maximum;
    private long totalWeight;
    private long evictedWeight;
    private int lastWrittenKey;
    private long hits;
    private long misses;
    private long writes;
    private long loads;
    private long loadFailures;
    private long evictions;
    private long expirations;

    Model(ModelOptions options) {
        this.options = options;
        maximum = options.limit() == Limit.NONE ? Long.MAX_VALUE : options.maximum();
    }

    void advanceTo(long time) {
        now = time;
        keysWhere(entry -> now >= entry.deadline).forEach(key -> remove(key, RemovalCause.EXPIRED));
    }

    /** Returns the time at which a TTL that starts now ends. */
    long after(long ttl) {
        return ttl == NEVER ? NEVER : now + ttl;
    }

    /** Returns a key's value without using the entry. */
    Value peek(int key) {
        return entries.containsKey(key) ? entries.get(key).value : null;
    }

    long deadline(int key) {
        return entries.get(key).deadline;
    }

    long refreshTime(int key) {
        return peek(key) == null ? NEVER : entries.get(key).refreshTime;
    }

    long earliestDeadline() {
        return entries.values().stream()
                .mapToLong(entry -> entry.deadline)
                .min()
                .orElse(NEVER);
    }

    Map<Integer, Value> contents(Predicate<Value> filter) {
        Map<Integer, Value> contents = new HashMap<>();
        keysWhere(entry -> filter.test(entry.value)).forEach(key -> contents.put(key, peek(key)));
        return contents;
    }

    long count() {
        return entries.size();
    }

    long weight() {
        return totalWeight;
    }

    long maximum() {
        return maximum;
    }

    void setMaximum(long changed) {
        maximum = changed;
        lastWrittenKey = -1;
        evictIfOrderIsExact();
    }

    /** Returns the keys that can be evicted, from the most recently used. */
    List<Integer> hottest() {
        List<Integer> keys = new ArrayList<>(keysWhere(entry -> weight(entry.value) > 0));
        Collections.reverse(keys);
        return keys;
    }

    List<Long> stats() {
        return List.of(hits, misses, writes, loads, loadFailures, evictions, evictedWeight, expirations);
    }

    Value get(int key) {
        if (!entries.containsKey(key)) {
            misses++;
            return null;
        }
        hits++;
        return use(key);
    }

    /** Returns the value of a key that is present, and records the use but no hit. */
    Value use(int key) {
        Entry entry = entries.remove(key);
        entries.put(key, entry);
        entry.deadline = Math.min(entry.endOfLife, after(options.idleTimeout()));
        return entry.value;
    }

    /** Takes a deadline that the caller gives for this entry. */
    void set(int key, Value value, long deadline) {
        set(key, value, new Lifetime(deadline, true), true);
    }

    Lifetime defaultLifetime() {
        return new Lifetime(after(options.defaultTtl()), false);
    }

    /** Returns true if the value was stored. */
    private boolean set(int key, Value value, Lifetime limit, boolean takesValue) {
        boolean stored = write(key, value, limit, takesValue);
        writes += stored ? 1 : 0;
        return stored;
    }

    /** Writes a value for the default TTL, and returns the previous value. */
    Value put(int key, Value value) {
        Value old = peek(key);
        set(key, value, defaultLifetime(), true);
        return old;
    }

    /** Replaces the value of a key that is present, and returns the previous value. */
    Value replace(int key, Value value) {
        Value old = peek(key);
        compute(key, value);
        return old;
    }

    boolean setIfAbsent(int key, Value value, Lifetime limit) {
        return peek(key) == null && set(key, value, limit, false);
    }

    /** An update whose function returns the given value. */
    Value update(int key, Value value) {
        Entry old = entries.get(key);
        if (old == null || options.renewOnUpdate()) {
            return compute(key, value);
        }
        Value result = keepLimit(old, value);
        Entry entry = entries.get(key);
        if (entry != null) {
            entry.refreshTime = old.refreshTime;
            entry.refreshTimeIsPromised =
                    old.refreshTimeIsPromised && !old.refreshWasStarted && entry.endOfLife == old.endOfLife;
        }
        return result;
    }

    /** A {@code compute} whose function returns the given value. */
    Value compute(int key, Value value) {
        Entry old = entries.get(key);
        return old != null && old.limit.given ? keepLimit(old, value) : update(key, value, defaultLifetime());
    }

    private Value keepLimit(Entry old, Value value) {
        Value result = update(old.key, value, old.limit);
        Entry entry = entries.get(old.key);
        if (entry != null && entry.endOfLife == old.endOfLife) {
            entry.lifetime = old.lifetime;
        }
        return result;
    }

    /** An update with the given limit. */
    Value update(int key, Value value, Lifetime limit) {
        if (value == null) {
            remove(key);
        } else {
            set(key, value, limit, true);
        }
        return unlessExpired(value);
    }

    boolean setDeadline(int key, long deadline) {
        Entry old = entries.get(key);
        if (old != null
                && write(key, old.value, new Lifetime(deadline, true), true)
                && options.refreshAfter() != NEVER) {
            entries.get(key).refreshTimeIsPromised = false;
        }
        return old != null;
    }

    Value remove(int key) {
        return remove(key, RemovalCause.REMOVED);
    }

    void clear() {
        removeIf(value -> true);
        List.copyOf(validLoads.keySet()).forEach(this::remove);
    }

    /** Stands for {@link Cache#removeIf} and {@link Tagged#clear}. */
    boolean removeIf(Predicate<Value> filter) {
        Set<Integer> matching = contents(filter).keySet();
        matching.forEach(this::remove);
        for (Load load : validLoads.values()) {
            load.filters.add(filter);
            if (load.old != null) {
                load.old.refreshTimeIsPromised = false;
            }
        }
        absentUntil.clear();
        return !matching.isEmpty();
    }

    @SuppressWarnings("ReferenceEquality") // Only the same instance, not an equal value, sends no notification.
    private boolean write(int key, Value value, Lifetime limit, boolean takesValue) {
        invalidateLoad(key, RemovalCause.REPLACED);
        long endOfLife = Math.min(limit.end, ownExpiry(value));
        if (now >= endOfLife || weight(value) > maximum() || maximum() == 0) {
            RemovalCause cause = now >= endOfLife ? RemovalCause.EXPIRED : RemovalCause.EVICTED;
            if (remove(key, peek(key) == value ? cause : RemovalCause.REPLACED) != value && takesValue) {
                notifyOf(key, value, cause);
            }
            return false;
        }
        remove(key, peek(key) == value ? null : RemovalCause.REPLACED);
        Entry entry = new Entry();
        entry.key = key;
        entry.value = value;
        entry.limit = limit;
        entry.lifetime = endOfLife == NEVER ? NEVER : endOfLife - now;
        entry.endOfLife = endOfLife;
        entry.deadline = Math.min(endOfLife, after(options.idleTimeout()));
        entry.refreshTime = options.refreshAt() && endOfLife != NEVER
                ? now + (long) Math.ceil(REFRESH_AT * entry.lifetime)
                : after(options.refreshAfter());
        entries.put(key, entry);
        totalWeight += weight(value);
        lastWrittenKey = key;
        evictIfOrderIsExact();
        return true;
    }

    private void evictIfOrderIsExact() {
        while (options.exactLru() && totalWeight > maximum()) {
            Entry oldest = entries.values().stream()
                    .filter(other -> weight(other.value) > 0)
                    .findFirst()
                    .orElseThrow();
            remove(oldest.key, RemovalCause.EVICTED);
        }
    }

    /** Removes a key's entry and absent marker, and invalidates its load. A null cause sends no notification. */
    private Value remove(int key, RemovalCause cause) {
        invalidateLoad(key, RemovalCause.REMOVED);
        absentUntil.remove(key);
        Entry entry = entries.remove(key);
        if (entry == null) {
            return null;
        }
        totalWeight -= weight(entry.value);
        evictions += cause == RemovalCause.EVICTED ? 1 : 0;
        evictedWeight += cause == RemovalCause.EVICTED ? weight(entry.value) : 0;
        expirations += cause == RemovalCause.EXPIRED ? 1 : 0;
        notifyOf(key, entry.value, cause);
        return entry.value;
    }

    private void invalidateLoad(int key, RemovalCause cause) {
        Load load = validLoads.remove(key);
        if (load != null) {
            beatenLoads.put(load, cause);
        }
    }

    private void notifyOf(int key, Value value, RemovalCause cause) {
        if (cause != null && options.listener()) {
            notifications.add(new Notification(key, value, cause));
        }
    }

    /**
     * Where no order of eviction is promised, a write leaves the model over its maximum. This method then evicts the
     * keys that the cache has lost, and checks that the contract allows that choice.
     */
    void evictLike(Predicate<Integer> cacheHasKey) {
        if (totalWeight <= maximum()) {
            return;
        }
        long heaviest = 0;
        for (int key : keysWhere(entry -> !cacheHasKey.test(entry.key))) {
            long weight = weight(remove(key, RemovalCause.EVICTED));
            assertFalse(key == lastWrittenKey, "a write evicted its own entry");
            assertTrue(weight > 0, "an entry of weight zero was evicted");
            heaviest = Math.max(heaviest, weight);
        }
        assertTrue(totalWeight <= maximum(), "the maximum is exceeded");
        assertTrue(totalWeight + heaviest > maximum(), "more was evicted than the write needed");
    }

    /** Tells whether a read of this key with a blocking loader would wait for an unfinished load. */
    boolean wouldWait(int key) {
        return peek(key) == null && validLoads.containsKey(key);
    }

    /** Tells whether a read would join a load, and might have to load again because of a removal by a filter. */
    boolean wouldJoinAFilteredLoad(int key) {
        return wouldWait(key) && !validLoads.get(key).filters.isEmpty();
    }

    /**
     * Returns false if the Javadoc does not say when this key's next refresh is due. That is so after an update that
     * shortened the entry's life or came after a refresh had started, and after a removal by a filter during a refresh.
     */
    boolean refreshTimeIsPromised(int key) {
        return !options.refresh() || peek(key) == null || entries.get(key).refreshTimeIsPromised;
    }

    /** A read with a loader. Cached keys are used first, and then missing keys are stored, each in the order given. */
    Map<Integer, CompletableFuture<Value>> getAll(List<Integer> keys, Loader loader) {
        Map<Integer, CompletableFuture<Value>> results = new LinkedHashMap<>();
        List<Entry> due = new ArrayList<>();
        List<Load> started = new ArrayList<>();
        for (int key : new LinkedHashSet<>(keys)) {
            Value value = get(key);
            if (value != null || now < absentUntil.getOrDefault(key, now)) {
                results.put(key, CompletableFuture.completedFuture(value));
            } else {
                if (!validLoads.containsKey(key)) {
                    started.add(startLoad(key, null));
                }
                results.put(key, validLoads.get(key).result);
            }
            Entry entry = entries.get(key);
            if (entry != null && now >= entry.refreshTime) {
                entry.refreshTime = NEVER;
                entry.refreshWasStarted = true;
                due.add(entry);
            }
        }
        if (!due.isEmpty()) {
            queuedRefreshes.add(new Refresh(due, loader));
        }
        callLoader(started, loader);
        return results;
    }

    /**
     * Runs queued refreshes until one of them calls its loader, and returns false if none did. The order in which one
     * refresh stores several keys is not promised, so the model follows the order that the cache gave to its loader.
     */
    boolean runNextRefresh(List<Integer> keyOrder) {
        while (!queuedRefreshes.isEmpty()) {
            Refresh refresh = queuedRefreshes.remove();
            List<Load> started = new ArrayList<>();
            for (Entry entry : refresh.due) {
                if (entries.get(entry.key) == entry) {
                    started.add(startLoad(entry.key, entry));
                }
            }
            if (!started.isEmpty()) {
                started.sort(Comparator.comparing(load -> keyOrder.indexOf(load.key)));
                callLoader(started, refresh.loader);
                return true;
            }
        }
        return false;
    }

    private Load startLoad(int key, Entry old) {
        Load load = new Load(key, old, new CompletableFuture<>(), new ArrayList<>());
        validLoads.put(key, load);
        return load;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Each load's result reports the outcome.
    private void callLoader(List<Load> started, Loader loader) {
        if (started.isEmpty()) {
            return;
        }
        Set<Integer> keys = new LinkedHashSet<>();
        started.forEach(load -> keys.add(load.key));
        loader.apply(keys).whenComplete((values, failure) -> {
            loads++;
            if (failure == null) {
                started.forEach(load -> finish(load, values.get(load.key)));
            } else {
                loadFailures++;
                started.forEach(load -> fail(load, failure));
            }
        });
    }

    @SuppressWarnings("ReferenceEquality") // The listener hears nothing of an instance that is still cached.
    private void finish(Load load, Value value) {
        boolean matches = load.filters.stream().anyMatch(filter -> value == null || filter.test(value));
        if (validLoads.remove(load.key, load) && !matches) {
            if (value == null) {
                remove(load.key);
            } else {
                boolean inherits = load.old != null && options.defaultTtl() == NEVER && ownExpiry(value) == NEVER;
                set(
                        load.key,
                        value,
                        inherits && load.old.lifetime != NEVER
                                ? new Lifetime(after(load.old.lifetime), load.old.limit.given)
                                : defaultLifetime(),
                        true);
            }
            // A cache with a maximum of zero stores nothing, not even a marker.
            if (unlessExpired(value) == null && options.absentTtl() != NEVER && maximum() > 0) {
                absentUntil.put(load.key, after(options.absentTtl()));
            }
        } else if (value != null && value != peek(load.key) && (load.old == null || value != load.old.value)) {
            notifyOf(load.key, value, beatenLoads.getOrDefault(load, RemovalCause.REMOVED));
        }
        load.result.complete(unlessExpired(value));
    }

    /** The delays are those of the implementation note on {@link CacheBuilder#refreshAfter}. */
    private void fail(Load load, Throwable failure) {
        Entry old = load.old;
        if (validLoads.remove(load.key, load) && old != null) {
            old.retryDelay = old.retryDelay == 0
                    ? Math.max(1, Math.min(1000, (old.endOfLife - now) / 16))
                    : Math.min(2 * old.retryDelay, 300_000);
            old.refreshTime = after(old.retryDelay);
        }
        load.result.completeExceptionally(failure);
    }

    private List<Integer> keysWhere(Predicate<Entry> filter) {
        return entries.values().stream().filter(filter).map(entry -> entry.key).toList();
    }

    private Value unlessExpired(Value value) {
        return value == null || now >= ownExpiry(value) ? null : value;
    }

    private long ownExpiry(Value value) {
        return options.ownExpiry() ? value.expiry : NEVER;
    }

    private long weight(Value value) {
        return options.limit() == Limit.WEIGHT ? value.weight : 1;
    }
}
