package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import javax.cache.Cache;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.event.EventType;
import javax.cache.integration.CacheWriter;
import javax.cache.integration.CacheWriterException;
import org.jspecify.annotations.Nullable;

/**
 * Puts and removes entries, in the order that lets a failure change nothing: check and copy, call the cache writer if
 * there is one, store, count. Any thread.
 */
final class Writes<K, V> {
    /** Null unless the cache writes through. */
    final @Nullable CacheWriter<K, V> writer;

    private final Entries<K, V> entries;
    private final Arguments<K, V> arguments;
    private final Copier copier;
    private final Statistics statistics;

    @SuppressWarnings("unchecked") // A writer only consumes keys and values.
    Writes(JCache<K, V> cache, CompleteConfiguration<K, V> configuration) {
        entries = cache.entries;
        arguments = cache.arguments;
        copier = cache.copier;
        statistics = cache.statistics;
        writer = configuration.isWriteThrough() && configuration.getCacheWriterFactory() != null
                ? (CacheWriter<K, V>) configuration.getCacheWriterFactory().create()
                : null;
    }

    /** Takes the caller's instances of the key and the value, and the old value that was found under the lock. */
    void put(Change<K, V> change, K key, @Nullable V old, V value, long started) {
        K storedKey = copier.copy(arguments.key(key));
        V storedValue = copier.copy(arguments.value(value));
        if (writer != null) {
            call(() -> writer.write(new PlainEntry<>(key, value)));
        }
        store(change, storedKey, old, storedValue, started);
    }

    /** Returns true if the key had a value. The writer is called even if it had none. */
    boolean remove(Change<K, V> change, K key, @Nullable V old, long started) {
        if (writer != null) {
            call(() -> writer.delete(key));
        }
        return delete(change, key, old, started);
    }

    void putAll(Map<? extends K, ? extends V> map) {
        List<Cache.Entry<? extends K, ? extends V>> given = new ArrayList<>();
        Map<K, V> copies = new LinkedHashMap<>();
        map.forEach((key, value) -> {
            copies.put(copier.copy(arguments.key(key)), copier.copy(arguments.value(value)));
            given.add(new PlainEntry<>(key, value));
        });
        applyAll(
                copies.keySet(),
                given,
                Cache.Entry::getKey,
                CacheWriter::writeAll,
                (change, key) ->
                        store(change, key, entries.peek(key), requireNonNull(copies.get(key)), statistics.start()));
    }

    void removeAll(List<K> keys) {
        applyAll(
                keys,
                keys,
                key -> key,
                CacheWriter::deleteAll,
                (change, key) -> delete(change, key, entries.peek(key), statistics.start()));
    }

    /** A bulk writer that fails leaves what it has not written in its argument. The cache changes only for the rest. */
    private <T> void applyAll(
            Collection<K> keys,
            List<T> argument,
            Function<T, K> keyOf,
            BiConsumer<CacheWriter<K, V>, Set<T>> write,
            BiConsumer<Change<K, V>, K> apply) {
        if (keys.isEmpty()) {
            return;
        }
        try (Change<K, V> change = entries.changeAll(keys)) {
            CacheWriterException failure = null;
            Set<K> unwritten = new HashSet<>();
            if (writer != null) {
                // Writers remove each element once it is written, which a set does in constant time.
                Set<T> remaining = new LinkedHashSet<>(argument);
                try {
                    call(() -> write.accept(writer, remaining));
                } catch (CacheWriterException thrown) {
                    failure = thrown;
                    remaining.forEach(element -> unwritten.add(keyOf.apply(element)));
                }
            }
            for (K key : keys) {
                if (!unwritten.contains(key)) {
                    apply.accept(change, key);
                }
            }
            if (failure != null) {
                throw failure;
            }
        }
    }

    private void store(Change<K, V> change, K key, @Nullable V old, V value, long started) {
        if (change.put(key, old, value)) {
            statistics.recordPut(started);
        }
    }

    private boolean delete(Change<K, V> change, K key, @Nullable V old, long started) {
        // An event outlives the call, so it must not hold the caller's key.
        if (old != null && change.remove(entries.listeners.anyWants(EventType.REMOVED) ? copier.copy(key) : key, old)) {
            statistics.recordRemoval(started);
        }
        return old != null;
    }

    private static void call(Runnable write) {
        try {
            UserCode.run(write);
        } catch (CacheWriterException failure) {
            throw failure;
        } catch (Exception failure) {
            throw new CacheWriterException(failure);
        }
    }
}
