package dev.lapse.engine.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** The callers that wait for one {@link Load}. Most loads have none, and never create this. Any thread. */
final class Waiters<V> {
    /** Waiting threads do not use callbacks, so that a slow callback delays none of them. */
    final CountDownLatch completed = new CountDownLatch(1);

    @GuardedBy("this")
    private final Set<Consumer<LoadResult<V>>> callbacks = new LinkedHashSet<>();

    synchronized void add(Consumer<LoadResult<V>> callback) {
        callbacks.add(callback);
    }

    /** Returns false if the callback has already been taken. */
    synchronized boolean remove(Consumer<LoadResult<V>> callback) {
        return callbacks.remove(callback);
    }

    synchronized List<Consumer<LoadResult<V>>> takeAll() {
        List<Consumer<LoadResult<V>>> taken = List.copyOf(callbacks);
        callbacks.clear();
        return taken;
    }
}
