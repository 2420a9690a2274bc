package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Claims;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Starts the refreshes that reads find due, and decides what those reads return. A refresh is a load like any other,
 * whose placeholder hangs from its entry and whose loader, if it blocks, runs on the executor. Any thread.
 */
final class Refresher<K, V> {
    /** As many refreshes may wait for a thread as the cache's maximum, within these limits. */
    private static final int MIN_QUEUED = 4096;

    private static final int MAX_QUEUED = 65_536;

    private final Loads<K, V> loads;
    private final Store<K, V> store;
    private final Executor executor;

    /** The {@code refreshWait}; 0 if reads do not wait. */
    private final long waitNanos;

    Refresher(Settings<K, V> settings, Loads<K, V> loads) {
        this.loads = loads;
        store = loads.store;
        int queued = (int) Math.max(MIN_QUEUED, Math.min(settings.maximum(), MAX_QUEUED));
        executor = settings.executor == null ? new LimitedExecutor(store.time, queued, false) : settings.executor;
        waitNanos = TimeUnit.NANOSECONDS.convert(settings.refreshWait);
    }

    boolean waits() {
        return waitNanos != 0;
    }

    /** Returns what a blocking read gives for a hit whose refresh may be due, or null if that is now a miss. */
    @Nullable
    LoadResult<V> read(Snapshot<K, V> hit, Source<K, V> source) {
        List<LoadRequest<K, V>> refreshes = startDue(List.of(hit), source);
        if (waits()) {
            await(refreshes, System.nanoTime());
        }
        return answer(hit, refreshes.isEmpty() ? null : refreshes.get(0));
    }

    /** As {@link #read}, for a caller that does not block. */
    void readAsync(Snapshot<K, V> hit, Source<K, V> source, AsyncRead<K, V> read) {
        List<LoadRequest<K, V>> refreshes = startDue(List.of(hit), source);
        LoadRequest<K, V> refresh = refreshes.isEmpty() ? null : refreshes.get(0);
        if (refresh == null || !waits() || refresh.load.isDone()) {
            read.completeOrLoad(answer(hit, refresh));
        } else {
            afterWait(refreshes, System.nanoTime(), read.caller, () -> read.completeOrLoad(answer(hit, refresh)));
        }
    }

    /** As {@link #await}, for a caller that does not block. What the sequel throws fails the caller's future. */
    void afterWait(List<LoadRequest<K, V>> refreshes, long startNanos, CallerFuture<?> caller, Runnable sequel) {
        new AsyncWait(refreshes, caller, sequel).start(waitNanos - (System.nanoTime() - startNanos));
    }

    /** Starts one call to the loader for the hits whose refresh is due. Returns the refreshes of these that now run. */
    List<LoadRequest<K, V>> startDue(List<Snapshot<K, V>> hits, Source<K, V> source) {
        List<LoadRequest<K, V>> running = new ArrayList<>(hits.size());
        try {
            for (Snapshot<K, V> hit : hits) {
                long refreshAt = hit.refreshAt();
                // Refreshes nest on an executor that uses the caller's thread. Leave one to a reader with more stack.
                if (Deadlines.isExpired(refreshAt, store.time.nowIfNear(refreshAt, Time.UNREAD))
                        && !CallContext.isDeep()) {
                    LoadRequest<K, V> request = new LoadRequest<>(store, hit.key(), hit);
                    if (request.tryBeginRefresh(waits() ? Claims.Refresh.IF_DUE_AND_AWAITED : Claims.Refresh.IF_DUE)) {
                        running.add(request);
                    }
                }
            }
            List<LoadRequest<K, V>> attempts = new ArrayList<>(running);
            attempts.removeIf(request -> !request.isAttempt);
            if (!attempts.isEmpty()) {
                new LoaderCall<>(loads, source, attempts).submit(executor);
            }
            return running;
        } catch (Throwable error) {
            LoadRequest.abandonAll(running, error);
            throw error;
        }
    }

    /** Waits until the refreshes are done, or the limit has passed since a reading of {@link System#nanoTime}. */
    void await(List<LoadRequest<K, V>> refreshes, long startNanos) {
        try {
            for (LoadRequest<K, V> refresh : refreshes) {
                Waits.await(refresh.load, true, waitNanos - (System.nanoTime() - startNanos));
            }
        } catch (InterruptedException interrupt) {
            // The read still has the old value to return.
            Thread.currentThread().interrupt();
        }
    }

    /** Returns what a refresh has found, or null if it is still running or has failed. */
    @Nullable
    LoadResult<V> resultIfSucceeded(@Nullable LoadRequest<K, V> refresh) {
        LoadResult<V> result = refresh == null ? null : refresh.result();
        return result != null && result.isAnswer() ? result : null;
    }

    /**
     * After a wait, or a refresh that has run on this thread, the answer is the key's live value, new or old, and
     * failing that what the refresh found. Otherwise it is the old value, unless that has expired during this call.
     */
    private @Nullable LoadResult<V> answer(Snapshot<K, V> hit, @Nullable LoadRequest<K, V> refresh) {
        if (!waits() && (refresh == null || !refresh.hasEndedOnThisThread())) {
            boolean hasExpired = refresh != null && Deadlines.isExpired(hit.deadline(), store.now());
            return hasExpired ? null : LoadResult.of(hit.value(), Deadlines.NEVER);
        }
        LoadResult<V> found = resultIfSucceeded(refresh);
        V current = store.reader.get(hit.key(), Reader.Mode.PEEK);
        return current == null ? found : LoadResult.of(current, Deadlines.NEVER);
    }

    /** Waits for one refresh after another. Whichever takes it out of a list goes on: that refresh, or the timer. */
    private final class AsyncWait extends Awaited.Waiter {
        private final Iterator<LoadRequest<K, V>> refreshes;
        private final CallerFuture<?> caller;
        private final Runnable sequel;
        private volatile Load<K, V> awaited;
        private volatile boolean isTimeUp;
        private @Nullable Future<?> timer;

        AsyncWait(List<LoadRequest<K, V>> refreshes, CallerFuture<?> caller, Runnable sequel) {
            this.refreshes = refreshes.iterator();
            this.caller = caller;
            this.sequel = sequel;
            awaited = this.refreshes.next().load;
        }

        void start(long nanos) {
            timer = SharedThreads.schedule(() -> loads.callbacks.execute(this::timeOut), nanos);
            onDone();
        }

        private void timeOut() {
            isTimeUp = true;
            awaited.wake(this);
        }

        @Override
        protected void onDone() {
            Load<K, V> load = awaited;
            while (load.isDone() && refreshes.hasNext()) {
                load = refreshes.next().load;
            }
            if (load.isDone() || isTimeUp) {
                finish();
                return;
            }
            awaited = load;
            load.whenDone(this);
            if (isTimeUp) {
                load.wake(this);
            }
        }

        private void finish() {
            try {
                if (!caller.future.isDone()) {
                    sequel.run();
                }
                requireNonNull(timer).cancel(false);
            } catch (Throwable failure) {
                caller.fail(failure);
            }
        }
    }
}
