package dev.lapse.engine.sizing;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import java.util.Iterator;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** A store of sampled keys with no clock, which stands for a cache with another maximum. For one thread at a time. */
final class Miniature {
    /** A set of tags has two references for each. */
    private static final int BYTES_PER_TAG = 16;

    private static final int BYTES_PER_SET = 40;

    private final Store<Object, Item> store;
    private final double refreshAt;
    private final long refreshAfter;

    /** An entry with its shares of the map, the policy and an item, in a JVM that does not compress references. */
    private final int bytesPerKey;

    private long now;

    /** The number of keys. Only this class changes it, and the next field. */
    long size;

    /** The writes that have found too little capacity. */
    long overflows;

    /** The memory of the sets of tags. It includes keys that have left, until the next {@link #removeIf}. */
    private long tagBytes;

    /** True while a key may be absent only because its write was not seen: until the next eviction or expiry. */
    boolean warmingUp;

    /** Creates a miniature that has no capacity yet. */
    Miniature(Settings<?, ?> real) {
        Settings<Object, Item> settings = new Settings<>();
        settings.setMaximumWeight(0, (key, item) -> item.weight());
        settings.segments = 1;
        settings.eviction = real.eviction;
        settings.idleTimeout = real.idleTimeout;
        store = new Store<>(settings);
        refreshAt = real.refreshAt;
        refreshAfter = real.refreshAfter == null ? Deadlines.NEVER : Deadlines.millis(real.refreshAfter);
        bytesPerKey = real.idleTimeout == null ? 190 : 260;
    }

    /** Returns the time from now to a deadline, which is never negative, and is endless if the deadline is. */
    static long timeUntil(long deadline, long now) {
        if (deadline == Deadlines.NEVER) {
            return deadline;
        }
        return Deadlines.isExpired(deadline, now) ? 0 : Deadlines.until(deadline, now);
    }

    /** Returns no less than the memory that grows with the sample, apart from the keys and tags themselves. */
    long bytes() {
        return size * bytesPerKey + tagBytes;
    }

    void setCapacity(long capacity) {
        store.setMaximum(capacity);
        recount(size);
    }

    void advanceTo(long time) {
        now = time;
        recount(size);
    }

    /** Looks a key up as a request does. */
    @Nullable
    Item read(Object key) {
        return store.reader.get(key, Reader.Mode.USE, now);
    }

    @Nullable
    Snapshot<Object, Item> peek(Object key) {
        return store.reader.snapshot(key, Reader.Mode.PEEK, now);
    }

    /** Returns what is left of an entry's lifetime, whatever the idle timeout. */
    long timeLeft(Snapshot<Object, Item> entry) {
        return timeUntil(entry.endOfLife(store.time), now);
    }

    /** Tells whether a hit on an entry would have reloaded its key. */
    boolean isRefreshDue(Snapshot<Object, Item> entry) {
        long lifetime = entry.value().lifetime();
        long left = timeLeft(entry);
        long age = lifetime - left;
        return left != Deadlines.NEVER && (age >= refreshAfter || (refreshAt != 0 && age >= refreshAt * lifetime));
    }

    void write(Object key, Item item, long ttl, boolean isNew) {
        if (ttl <= 0) {
            remove(key);
            return;
        }
        store.writer.set(Write.Kind.SET_TTL, key, item, ttl, now);
        tagBytes += tagBytesOf(item);
        if (recount(isNew ? size + 1 : size)) {
            overflows++;
        }
    }

    void remove(Object key) {
        if (store.remove(key, now) != null) {
            size--;
        }
    }

    void removeIf(BiPredicate<Object, Item> test) {
        tagBytes = 0;
        for (Iterator<Object> keys = store.keys(0); keys.hasNext(); ) {
            Object key = keys.next();
            Item item = store.reader.get(key, Reader.Mode.PEEK, now);
            if (item == null || test.test(key, item)) {
                remove(key);
            } else {
                tagBytes += tagBytesOf(item);
            }
        }
    }

    void clear() {
        store.clear();
        size = 0;
        tagBytes = 0;
    }

    /** Removes the keys that have expired, and returns true if fewer are left than expected. */
    private boolean recount(long expected) {
        size = store.count(now);
        warmingUp &= size >= expected;
        return size < expected;
    }

    private static long tagBytesOf(Item item) {
        return item.tags().isEmpty()
                ? 0
                : BYTES_PER_SET + (long) BYTES_PER_TAG * item.tags().size();
    }
}
