package dev.lapse.jcache;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import javax.cache.Cache;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.integration.CacheLoader;
import javax.cache.integration.CacheWriter;

/** A map as a cache's loader and writer. It refuses to write negative values, and to delete negative keys. */
final class MapSource implements CacheLoader<Integer, Integer>, CacheWriter<Integer, Integer> {
    final Map<Integer, Integer> rows = new ConcurrentHashMap<>();
    final AtomicInteger loads = new AtomicInteger();
    volatile Runnable afterReading = () -> {};

    void attachTo(MutableConfiguration<Integer, Integer> configuration) {
        configuration
                .setCacheLoaderFactory(() -> this)
                .setReadThrough(true)
                .setCacheWriterFactory(() -> this)
                .setWriteThrough(true);
    }

    @Override
    public Integer load(Integer key) {
        loads.incrementAndGet();
        Integer value = rows.get(key);
        afterReading.run();
        return value;
    }

    @Override
    public Map<Integer, Integer> loadAll(Iterable<? extends Integer> keys) {
        Map<Integer, Integer> values = new HashMap<>();
        keys.forEach(key -> values.put(key, load(key)));
        return values;
    }

    @Override
    public void write(Cache.Entry<? extends Integer, ? extends Integer> entry) {
        if (entry.getValue() < 0) {
            throw new IllegalArgumentException("refused");
        }
        rows.put(entry.getKey(), entry.getValue());
    }

    @Override
    public void writeAll(Collection<Cache.Entry<? extends Integer, ? extends Integer>> entries) {
        for (var entry : List.copyOf(entries)) {
            write(entry);
            entries.remove(entry);
        }
    }

    @Override
    public void delete(Object key) {
        if ((Integer) key < 0) {
            throw new IllegalArgumentException("refused");
        }
        rows.remove(key);
    }

    @Override
    public void deleteAll(Collection<?> keys) {
        for (Object key : List.copyOf(keys)) {
            delete(key);
            keys.remove(key);
        }
    }
}
