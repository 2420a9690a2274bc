package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import javax.cache.processor.EntryProcessor;
import javax.cache.processor.EntryProcessorException;
import javax.cache.processor.MutableEntry;
import org.jspecify.annotations.Nullable;

/**
 * The entry that one call of an entry processor sees. The cache changes only when the processor has returned. For one
 * thread.
 */
final class Invocation<K, V> implements MutableEntry<K, V> {
    private enum Outcome {
        NOTHING,
        ACCESS,
        LOAD,
        PUT,
        REMOVE
    }

    private final JCache<K, V> cache;
    private final K key;

    /** The stored value from before the call. */
    private final @Nullable V old;

    private Outcome outcome = Outcome.NOTHING;

    /** What the processor has read, loaded or set. */
    private @Nullable V value;

    /** What the loader returned, which the processor gets a copy of. */
    private @Nullable V loaded;

    private boolean mayLoad;

    /** True once a removal must reach the writer, because the key may have a value in the cache or in its source. */
    private boolean removalMatters;

    private long loadBegun;

    private Invocation(JCache<K, V> cache, K key, @Nullable V old) {
        this.cache = cache;
        this.key = key;
        this.old = old;
        mayLoad = cache.loads.readsThrough;
        removalMatters = old != null;
    }

    /** Runs a processor once, alone on its key. */
    static <K, V, T> @Nullable T run(JCache<K, V> cache, K key, EntryProcessor<K, V, T> processor, Object[] arguments) {
        long started = cache.statistics.start();
        try (Change<K, V> change = cache.entries.change(key)) {
            Invocation<K, V> entry = new Invocation<>(cache, key, cache.entries.peek(key));
            cache.statistics.recordGet(entry.old != null, started);
            T result;
            try {
                result = UserCode.call(() -> processor.process(entry, arguments));
            } catch (EntryProcessorException failure) {
                throw failure;
            } catch (Exception failure) {
                throw new EntryProcessorException(failure);
            }
            change.dependOnOldValue();
            entry.apply(change, started);
            return result;
        }
    }

    private void apply(Change<K, V> change, long started) {
        switch (outcome) {
            case NOTHING -> {}
            case ACCESS -> cache.entries.access(key);
            case LOAD -> cache.loads.store(change, key, cache.entries.peek(key), requireNonNull(loaded), loadBegun);
            case PUT -> cache.writes.put(change, key, oldOrCurrent(), requireNonNull(value), started);
            case REMOVE -> cache.writes.remove(change, key, oldOrCurrent(), started);
        }
    }

    /** The processor may have created its own key through the cache. */
    private @Nullable V oldOrCurrent() {
        return old != null ? old : cache.entries.peek(key);
    }

    @Override
    public K getKey() {
        return key;
    }

    @Override
    public boolean exists() {
        return outcome == Outcome.NOTHING ? old != null : value != null;
    }

    @Override
    public @Nullable V getValue() {
        if (outcome == Outcome.NOTHING && old != null) {
            value = cache.copier.copy(old);
            outcome = Outcome.ACCESS;
        } else if (outcome == Outcome.NOTHING && mayLoad) {
            mayLoad = false;
            loadBegun = cache.loads.begin();
            loaded = cache.loads.load(key);
            value = cache.copier.copyOrNull(loaded);
            outcome = value == null ? Outcome.NOTHING : Outcome.LOAD;
            removalMatters = value != null;
        }
        return value;
    }

    @Override
    public void setValue(V newValue) {
        value = cache.arguments.value(newValue);
        outcome = Outcome.PUT;
    }

    /** Removing what this same call has created leaves nothing to do, not even for the writer. */
    @Override
    public void remove() {
        removalMatters |= outcome != Outcome.PUT;
        mayLoad = false;
        outcome = removalMatters ? Outcome.REMOVE : Outcome.NOTHING;
        value = null;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return Arguments.unwrap(type, this);
    }
}
