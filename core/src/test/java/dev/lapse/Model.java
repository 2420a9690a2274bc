package dev.lapse;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lapse.ModelOptions.Limit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

    /** The cause is null if either {@code REPLACED} or {@code REMOVED} may be given. */
    record Notification(int key, Value value, RemovalCause cause) {}

    /** A TTL or instant, as the time at which it ends, and whether it was given in place of the default TTL. */
    record Lifetime(long end, boolean given) {}

    /** One write of a key. The next write makes a new entry. */
    static final class Entry {
        int key;
        Value value;
        long lifetime;
        Lifetime limit;

        /** The deadline without the idle timeout. */
        long endOfLife;

        long idleEnd;
        long deadline;
        long refreshTime;
        long retryDelay;
        boolean refreshWasStarted;
        boolean refreshTimeIsPromised = true;
    }

    /** The notifications that the test has not yet matched with the cache's. */
    final List<Notification> notifications = new ArrayList<>();

    final ModelLoads loads;

    private final ModelOptions options;
    private final Map<Integer, Entry> entries = new LinkedHashMap<>();
    private long now;
    private long maximum;
    private long totalWeight;
    private long evictedWeight;
    private int lastWrittenKey;
    private long hits;
    private long misses;
    private long writes;
    private long evictions;
    private long expirations;

    Model(ModelOptions options) {
        this.options = options;
        loads = new ModelLoads(this, options);
        maximum = options.limit() == Limit.NONE ? Long.MAX_VALUE : options.maximum();
    }

    void advanceTo(long time) {
        now = time;
        keysWhere(entry -> now >= entry.deadline).forEach(key -> remove(key, RemovalCause.EXPIRED));
    }

    long now() {
        return now;
    }

    Entry entry(int key) {
        return entries.get(key);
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
        return List.of(
                hits,
                misses,
                writes,
                loads.calls,
                loads.failedCalls,
                loads.cachedFailures,
                evictions,
                evictedWeight,
                expirations);
    }

    Value get(int key) {
        if (!entries.containsKey(key)) {
            misses++;
            return null;
        }
        hits++;
        return use(key);
    }

    /** Follows a hit whose refresh has found the key absent before the read returned. */
    void countHitAsMiss() {
        hits--;
        misses++;
    }

    /** Returns the value of a key that is present, and records the use but no hit. */
    Value use(int key) {
        Entry entry = entries.remove(key);
        entries.put(key, entry);
        entry.idleEnd = after(options.idleTimeout());
        entry.deadline = Math.min(entry.endOfLife, entry.idleEnd);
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
        boolean stored = write(key, value, limit, takesValue, null);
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
                && write(key, old.value, new Lifetime(deadline, true), true, null)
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
        loads.loadingKeys().forEach(this::remove);
    }

    /** Stands for {@link Cache#removeIf} and {@link Tagged#clear}. */
    boolean removeIf(Predicate<Value> filter) {
        Set<Integer> matching = contents(filter).keySet();
        matching.forEach(this::remove);
        loads.addFilter(filter);
        return !matching.isEmpty();
    }

    /** A write that refreshes an entry is no use of it: the entry keeps its place and its idle timeout. */
    @SuppressWarnings("ReferenceEquality") // Only the same instance, not an equal value, sends no notification.
    private boolean write(int key, Value value, Lifetime limit, boolean takesValue, Entry refreshed) {
        long endOfLife = Math.min(limit.end, ownExpiry(value));
        boolean isKept = now < endOfLife && weight(value) <= maximum() && maximum() > 0;
        loads.invalidate(key, !isKept && peek(key) == value ? RemovalCause.REMOVED : RemovalCause.REPLACED);
        if (!isKept) {
            RemovalCause cause = now >= endOfLife ? RemovalCause.EXPIRED : RemovalCause.EVICTED;
            if (remove(key, peek(key) == value ? cause : RemovalCause.REPLACED) != value && takesValue) {
                notifyOf(key, value, cause);
            }
            return false;
        }
        // An entry of weight zero has no place in the order of eviction.
        List<Integer> usedLater = refreshed == null || weight(refreshed.value) == 0
                ? List.of()
                : entries.keySet().stream()
                        .dropWhile(other -> other != key)
                        .skip(1)
                        .toList();
        remove(key, peek(key) == value ? null : RemovalCause.REPLACED);
        Entry entry = new Entry();
        entry.key = key;
        entry.value = value;
        entry.limit = limit;
        entry.lifetime = endOfLife == NEVER ? NEVER : endOfLife - now;
        entry.endOfLife = endOfLife;
        entry.idleEnd = refreshed == null ? after(options.idleTimeout()) : refreshed.idleEnd;
        entry.deadline = Math.min(endOfLife, entry.idleEnd);
        entry.refreshTime = options.refreshAt() && endOfLife != NEVER
                ? now + (long) Math.ceil(REFRESH_AT * entry.lifetime)
                : after(options.refreshAfter());
        entries.put(key, entry);
        usedLater.forEach(other -> entries.put(other, entries.remove(other)));
        totalWeight += weight(value);
        lastWrittenKey = key;
        evictIfOrderIsExact();
        return true;
    }

    private void evictIfOrderIsExact() {
        while (options.exactLru() && totalWeight > maximum()) {
            Entry oldest = entries.values().stream()
                    .filter(other -> weight(other.value) > 0 && other.key != lastWrittenKey)
                    .findFirst()
                    .orElseThrow();
            remove(oldest.key, RemovalCause.EVICTED);
        }
    }

    /** Removes a key's entry and marker, and invalidates its load. A null cause sends no notification. */
    private Value remove(int key, RemovalCause cause) {
        loads.invalidate(key, RemovalCause.REMOVED);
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

    void notifyOf(int key, Value value, RemovalCause cause) {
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

    /**
     * Returns false if the Javadoc does not say when this key's next refresh is due. That is so after an update that
     * shortened the entry's life or came after a refresh had started, and after a removal by a filter during a refresh.
     */
    boolean refreshTimeIsPromised(int key) {
        return !options.refresh() || peek(key) == null || entries.get(key).refreshTimeIsPromised;
    }

    /** Stores what a load has found. The old entry is null unless the load is a refresh. */
    void storeLoaded(int key, Value value, Entry old) {
        if (value == null) {
            remove(key);
            return;
        }
        boolean inherits =
                old != null && old.lifetime != NEVER && options.defaultTtl() == NEVER && ownExpiry(value) == NEVER;
        Lifetime limit = inherits ? new Lifetime(after(old.lifetime), old.limit.given) : defaultLifetime();
        writes += write(key, value, limit, true, old) ? 1 : 0;
    }

    private List<Integer> keysWhere(Predicate<Entry> filter) {
        return entries.values().stream().filter(filter).map(entry -> entry.key).toList();
    }

    Value unlessExpired(Value value) {
        return value == null || now >= ownExpiry(value) ? null : value;
    }

    private long ownExpiry(Value value) {
        return options.ownExpiry() ? value.expiry : NEVER;
    }

    private long weight(Value value) {
        return options.limit() == Limit.WEIGHT ? value.weight : 1;
    }
}
