package dev.lapse.engine.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Snapshot;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One key's load, and the callers that wait for it. One thread completes it; any thread may wait. */
final class Load<K, V> {
    final K key;
    final int segmentIndex;

    /** The entry and value that this load is to replace; null after a miss. */
    final @Nullable Snapshot<K, V> refreshed;

    /** The thread that is running the loader. If it waited for this load, it would wait for ever. */
    volatile @Nullable Thread owner = Thread.currentThread();

    /**
     * Set by the method that registered the load if an error ends that method. The error may be a stack overflow, after
     * which no call is safe, so this is a field that waiting threads poll.
     */
    volatile boolean orphaned;

    private volatile @Nullable LoadResult<V> result;

    /** Waiting threads do not use callbacks, so that a slow callback delays none of them. */
    private final CountDownLatch completed = new CountDownLatch(1);

    /** Null once the callbacks have run. Most loads have none, so the first callback creates the set. */
    @GuardedBy("this")
    private @Nullable Set<Consumer<LoadResult<V>>> callbacks = Collections.emptySet();

    Load(K key, int segmentIndex, @Nullable Snapshot<K, V> refreshed) {
        this.key = key;
        this.segmentIndex = segmentIndex;
        this.refreshed = refreshed;
    }

    /** Returns a load of the same key whose answer is known without a loader. */
    Load<K, V> completedCopy(@Nullable V value) {
        Load<K, V> copy = new Load<>(key, segmentIndex, null);
        copy.complete(LoadResult.of(value, Deadlines.NEVER));
        copy.runCallbacks();
        return copy;
    }

    boolean isDone() {
        return result != null || orphaned;
    }

    /** Wakes the waiting threads. Runs no callback. */
    void complete(LoadResult<V> result) {
        this.result = result;
        owner = null;
        completed.countDown();
    }

    /** Runs the callbacks of a load that is done. */
    void runCallbacks() {
        Set<Consumer<LoadResult<V>>> waiting;
        synchronized (this) {
            waiting = callbacks;
            callbacks = null;
        }
        if (waiting != null && !waiting.isEmpty()) {
            NestingGuard.runCallbacks(() -> waiting.forEach(callback -> callback.accept(await())));
        }
    }

    /** Runs the callback at once if the others have run. It must not throw. */
    void addCallback(Consumer<LoadResult<V>> callback) {
        synchronized (this) {
            if (callbacks != null) {
                if (callbacks.isEmpty()) {
                    callbacks = new LinkedHashSet<>();
                }
                callbacks.add(callback);
                return;
            }
        }
        callback.accept(await());
    }

    /** Drops a caller that has given up, so that a load that hangs does not accumulate callers. */
    synchronized void removeCallback(Consumer<LoadResult<V>> callback) {
        if (callbacks != null) {
            callbacks.remove(callback);
        }
    }

    void checkNotOwn() {
        if (owner == Thread.currentThread()) {
            throw new IllegalStateException("a loader asked the cache to load a key that it is loading itself");
        }
    }

    LoadResult<V> await() {
        while (!isDone()) {
            checkNotOwn();
            try {
                completed.await(1, TimeUnit.SECONDS);
            } catch (InterruptedException interrupt) {
                Thread.currentThread().interrupt();
                throw new CompletionException("interrupted while waiting for another caller's load", interrupt);
            }
        }
        LoadResult<V> known = result;
        return known == null ? new LoadResult<>(null, Deadlines.NEVER, null, true) : known;
    }
}
