package dev.lapse.jcache;

import java.util.Iterator;
import java.util.Map;
import javax.cache.Cache;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over a cache, weakly consistent. An entry is live at the moment when {@code hasNext} finds it. For one
 * thread.
 */
final class EntryIterator<K, V> implements Iterator<Cache.Entry<K, V>> {
    private final JCache<K, V> cache;
    private final Iterator<Map.Entry<K, V>> stored;
    private @Nullable K lastKey;

    EntryIterator(JCache<K, V> cache) {
        this.cache = cache;
        stored = cache.entries.store.asMap().entrySet().iterator();
    }

    @Override
    public boolean hasNext() {
        return stored.hasNext();
    }

    @Override
    public Cache.Entry<K, V> next() {
        long started = cache.statistics.start();
        Map.Entry<K, V> entry = stored.next();
        lastKey = entry.getKey();
        V current = cache.entries.access(entry.getKey());
        cache.statistics.recordGet(true, started);
        return new PlainEntry<>(
                cache.copier.copy(entry.getKey()), cache.copier.copy(current == null ? entry.getValue() : current));
    }

    @Override
    public void remove() {
        if (lastKey == null) {
            throw new IllegalStateException("remove must follow a call to next");
        }
        cache.remove(cache.copier.copy(lastKey));
        lastKey = null;
    }
}
