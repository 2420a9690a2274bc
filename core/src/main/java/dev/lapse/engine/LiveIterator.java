package dev.lapse.engine;

import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A weakly consistent iterator over the live entries. It looks for the next entry only when asked, so that entry cannot
 * expire while the caller works on the previous element. For one thread.
 */
final class LiveIterator<K, V, T> implements Iterator<T> {
    private final Store<K, V> store;
    private final BiFunction<K, V, T> element;
    private int nextSegment;
    private Iterator<K> keys = Collections.emptyIterator();
    private @Nullable Snapshot<K, V> next;
    private @Nullable K last;

    LiveIterator(Store<K, V> store, BiFunction<K, V, T> element) {
        this.store = store;
        this.element = element;
    }

    @Override
    public boolean hasNext() {
        while (next == null && (keys.hasNext() || nextSegment < store.segmentCount())) {
            if (keys.hasNext()) {
                next = store.reader.snapshot(keys.next(), Reader.Mode.PEEK);
            } else {
                keys = store.keys(nextSegment++);
            }
        }
        return next != null;
    }

    @Override
    public T next() {
        Snapshot<K, V> seen = hasNext() ? next : null;
        if (seen == null) {
            throw new NoSuchElementException();
        }
        next = null;
        last = seen.key();
        return element.apply(seen.key(), seen.value());
    }

    @Override
    public void remove() {
        if (last == null) {
            throw new IllegalStateException("next has not been called since the last remove");
        }
        store.remove(last, Time.UNREAD);
        last = null;
    }
}
