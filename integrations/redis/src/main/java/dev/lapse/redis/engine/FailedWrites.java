package dev.lapse.redis.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys and prefixes of one cache whose write or removal failed, so that the server may still have their old values.
 * Such a key reads as absent until it has been written or removed. Thread-safe, and never blocks.
 *
 * <p>Each is kept with the time of its last failure, which is a count of the failures. Only a write that began after that
 * time shows that the old value has gone.
 */
final class FailedWrites<K> {
    /** The most keys that are remembered one by one, and the most prefixes. */
    static final int MAXIMUM = 10_000;

    private static final int MAX_LOGGED = 100;

    private final Function<K, String> nameOf;
    private final Map<K, Long> keys = new ConcurrentHashMap<>();
    private final Map<String, Long> prefixes = new ConcurrentHashMap<>();

    /** Written under the lock. */
    private final AtomicLong clock = new AtomicLong();

    @GuardedBy("this")
    private Iterator<K> nextKeys = Collections.emptyIterator();

    @GuardedBy("this")
    private Iterator<String> nextPrefixes = Collections.emptyIterator();

    FailedWrites(Function<K, String> nameOf) {
        this.nameOf = nameOf;
    }

    long now() {
        return clock.get();
    }

    boolean isEmpty() {
        return keys.isEmpty() && prefixes.isEmpty();
    }

    boolean hasKey(K key) {
        return keys.containsKey(key);
    }

    /** The keys are looked at first, because a prefix is added before the keys that it replaces are dropped. */
    boolean covers(K key) {
        return keys.containsKey(key) || (!prefixes.isEmpty() && prefixOver(nameOf.apply(key)) != null);
    }

    private @Nullable String prefixOver(String name) {
        return prefixes.keySet().stream().filter(name::startsWith).findAny().orElse(null);
    }

    /** Throws if the failure of a write under the given prefix could not be remembered. */
    void requireRoom(String prefix) {
        if ((prefix.isEmpty() ? keys : prefixes).size() >= MAXIMUM) {
            throw new TooManyFailedWrites();
        }
    }

    /** Past the maximum, the key's prefix is remembered in place of all its keys, unless that prefix is empty. */
    synchronized void addKey(K key, String prefix) {
        String covering = prefixes.isEmpty() ? null : prefixOver(nameOf.apply(key));
        if (covering != null) {
            addPrefix(covering);
        } else if (keys.size() >= MAXIMUM && !prefix.isEmpty() && !keys.containsKey(key)) {
            addPrefix(prefix);
        } else {
            keys.put(key, clock.incrementAndGet());
        }
    }

    synchronized void addPrefix(String prefix) {
        if (prefixes.put(prefix, clock.incrementAndGet()) == null) {
            keys.keySet().removeIf(key -> nameOf.apply(key).startsWith(prefix));
        }
    }

    /** Takes the news that a write of the key, which began at the given time, has succeeded. */
    void removeKey(K key, long began) {
        keys.computeIfPresent(key, (same, failed) -> failed <= began ? null : failed);
    }

    /** As {@link #removeKey}. The keys under the prefix stay, and are removed once more. */
    void removePrefix(String prefix, long began) {
        prefixes.computeIfPresent(prefix, (same, failed) -> failed <= began ? null : failed);
    }

    /** Returns some keys, each time those that follow the last ones, so that no key holds up the others. */
    synchronized List<K> nextKeys(int limit) {
        nextKeys = nextKeys.hasNext() ? nextKeys : keys.keySet().iterator();
        return take(nextKeys, limit);
    }

    synchronized List<String> nextPrefixes(int limit) {
        nextPrefixes = nextPrefixes.hasNext() ? nextPrefixes : prefixes.keySet().iterator();
        return take(nextPrefixes, limit).stream().filter(prefixes::containsKey).toList();
    }

    private static <T> List<T> take(Iterator<T> items, int limit) {
        List<T> taken = new ArrayList<>();
        while (items.hasNext() && taken.size() < limit) {
            taken.add(items.next());
        }
        return taken;
    }

    @Override
    public String toString() {
        return keys.size() + " keys " + describe(keys.keySet().stream().map(nameOf)) + " and the keys under "
                + prefixes.size() + " prefixes " + describe(prefixes.keySet().stream());
    }

    private static List<String> describe(Stream<String> names) {
        return names.limit(MAX_LOGGED).map(Names::quote).toList();
    }
}
