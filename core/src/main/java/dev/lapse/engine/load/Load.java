package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.VarHandles;
import dev.lapse.engine.store.Snapshot;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One key's load. One thread completes it; any thread may wait.
 *
 * <p>A waiter first registers and then checks for the result. The completing thread first sets the result and then
 * checks for waiters. So one of them always sees the other.
 */
final class Load<K, V> {
    private static final VarHandle WAITERS = VarHandles.field(MethodHandles.lookup(), "waiters", Waiters.class);

    final K key;
    final int segmentIndex;

    /** The entry and value that this load is to replace; null after a miss. */
    final @Nullable Snapshot<K, V> refreshed;

    /**
     * The thread that is running the loader. If it waited for this load, it would wait for ever. Only that thread
     * writes the field or can find itself in it, so it need not be volatile.
     */
    @Nullable
    Thread owner = Thread.currentThread();

    /**
     * Set by the method that registered the load if an error ends that method. The error may be a stack overflow, after
     * which no call is safe, so this is a field that waiting threads poll.
     */
    volatile boolean orphaned;

    private volatile @Nullable LoadResult<V> result;
    private volatile @Nullable Waiters<V> waiters;

    Load(K key, int segmentIndex, @Nullable Snapshot<K, V> refreshed) {
        this.key = key;
        this.segmentIndex = segmentIndex;
        this.refreshed = refreshed;
    }

    /** Returns a load of the same key whose answer is known without a loader. */
    Load<K, V> completedCopy(@Nullable V value) {
        Load<K, V> copy = new Load<>(key, segmentIndex, null);
        copy.complete(LoadResult.of(value, Deadlines.NEVER));
        return copy;
    }

    boolean isDone() {
        return result != null || orphaned;
    }

    /** Wakes the waiting threads. Runs no callback. */
    void complete(LoadResult<V> result) {
        this.result = result;
        Waiters<V> known = waiters;
        if (known != null) {
            known.completed.countDown();
        }
    }

    /** Runs the callbacks of a load that is done. */
    void runCallbacks() {
        Waiters<V> known = waiters;
        List<Consumer<LoadResult<V>>> callbacks = known == null ? List.of() : known.takeAll();
        if (!callbacks.isEmpty()) {
            NestingGuard.runCallbacks(() -> callbacks.forEach(callback -> callback.accept(await())));
        }
    }

    /** Runs the callback at once if the load is done. The callback must not throw. */
    void addCallback(Consumer<LoadResult<V>> callback) {
        if (!isDone()) {
            Waiters<V> known = waiters();
            known.add(callback);
            if (!isDone() || !known.remove(callback)) {
                return;
            }
        }
        callback.accept(await());
    }

    /** Drops a caller that has given up, so that a load that hangs does not accumulate callers. */
    void removeCallback(Consumer<LoadResult<V>> callback) {
        Waiters<V> known = waiters;
        if (known != null) {
            known.remove(callback);
        }
    }

    void checkNotOwn() {
        if (owner == Thread.currentThread() && result == null) {
            throw new IllegalStateException("a loader asked the cache to load a key that it is loading itself");
        }
    }

    LoadResult<V> await() {
        if (!isDone()) {
            checkNotOwn();
            awaitCompletion(waiters().completed);
        }
        LoadResult<V> known = result;
        return known == null ? new LoadResult<>(null, Deadlines.NEVER, null, true) : known;
    }

    private void awaitCompletion(CountDownLatch completed) {
        try {
            while (!isDone()) {
                completed.await(1, TimeUnit.SECONDS);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new CompletionException("interrupted while waiting for another caller's load", interrupt);
        }
    }

    private Waiters<V> waiters() {
        if (waiters == null) {
            WAITERS.compareAndSet(this, null, new Waiters<V>());
        }
        return requireNonNull(waiters);
    }
}
