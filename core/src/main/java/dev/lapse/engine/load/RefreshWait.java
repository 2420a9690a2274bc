package dev.lapse.engine.load;

import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Lets a read wait a limited time for a refresh that is due, and decides what the read then returns. Any thread. */
final class RefreshWait<K, V> {
    private final long limitNanos;
    private final Reader<K, V> reader;
    private final LoadRegistry<K, V> registry;

    RefreshWait(Duration limit, Store<K, V> store, LoadRegistry<K, V> registry) {
        limitNanos = TimeUnit.NANOSECONDS.convert(limit);
        reader = store.reader;
        this.registry = registry;
    }

    /** Waits until the refreshes are done, or the limit has passed since a reading of {@link System#nanoTime}. */
    void await(List<Load<K, V>> refreshes, long startNanos) {
        try {
            for (Load<K, V> refresh : refreshes) {
                Waits.await(refresh, true, limitNanos - (System.nanoTime() - startNanos));
            }
        } catch (InterruptedException interrupt) {
            // The read still has the old value to return.
            Thread.currentThread().interrupt();
        }
    }

    /** Runs an action, which must not throw, once a refresh is done or the limit has passed. */
    void whenOver(Load<K, V> refresh, Runnable action) {
        new AsyncWait(refresh, action).start();
    }

    /**
     * Returns the key's value after a wait: the new value, or the old value if that is still live. If the key has
     * neither, it returns what a successful refresh found, or else null.
     */
    @Nullable
    LoadResult<V> answer(K key, @Nullable Load<K, V> refresh) {
        LoadResult<V> result = refresh == null ? null : resultIfSucceeded(refresh);
        V current = reader.get(key, Reader.Mode.PEEK);
        return current == null ? result : LoadResult.of(current, Deadlines.NEVER);
    }

    @Nullable
    LoadResult<V> resultIfSucceeded(Load<K, V> refresh) {
        if (!refresh.isDone()) {
            return null;
        }
        // The refreshing thread ends the claim too, but perhaps only after this thread's next read.
        RefreshClaim<K, V> claim = refresh.waiters().claim;
        if (claim != null) {
            claim.onDone();
        }
        LoadResult<V> result = refresh.outcome(true);
        return result.failure() == null && !result.abandoned() ? result : null;
    }

    private final class AsyncWait extends Callback<K, V> {
        private final Load<K, V> refresh;
        private final Runnable action;
        private final AtomicBoolean over = new AtomicBoolean();
        private volatile @Nullable Future<?> timer;

        AsyncWait(Load<K, V> refresh, Runnable action) {
            this.refresh = refresh;
            this.action = action;
        }

        void start() {
            if (!refresh.isDone()) {
                timer = registry.schedule(this::onDone, limitNanos);
            }
            refresh.addCallback(this);
            if (over.get()) {
                refresh.removeCallback(this);
            }
        }

        @Override
        void onDone() {
            if (over.compareAndSet(false, true)) {
                refresh.removeCallback(this);
                SharedThreads.cancel(timer);
                action.run();
            }
        }
    }
}
