package dev.lapse.engine.load;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.LimitedExecutor;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link ReadThrough#getAllAsync}. It starts all the loads of a round, and then waits for one after
 * another. Whichever thread takes it out of a load's list of waiters goes on with the read.
 */
final class AsyncBulkRead<K, V> extends Awaited.Waiter {
    final CallerFuture<Map<K, V>> caller = new CallerFuture<>();

    private final Loads<K, V> loads;
    private final @Nullable Refresher<K, V> refresher;
    private final Source<K, V> source;
    private final Executor executor;
    private final BulkRounds<K, V> rounds;

    /** The round's requests whose results have not been taken. This read waits for the first. */
    private final Queue<LoadRequest<K, V>> pending = new ConcurrentLinkedQueue<>();

    @SuppressWarnings("FutureReturnValueIgnored") // Giving up cannot fail.
    AsyncBulkRead(
            Loads<K, V> loads,
            @Nullable Refresher<K, V> refresher,
            Source<K, V> source,
            Iterable<? extends K> keys,
            Executor executor) {
        this.loads = loads;
        this.refresher = refresher;
        this.source = source;
        this.executor = executor;
        rounds = new BulkRounds<>(loads, refresher, source, keys);
        caller.future.whenComplete((values, failure) -> giveUp());
    }

    /** Begins the next round, or completes the future if none is needed. */
    void proceed() {
        try {
            if (rounds.isComplete()) {
                caller.future.complete(rounds.answers());
                return;
            }
            for (BulkRounds.Batch<K> batch : rounds.beginRound()) {
                pending.addAll(rounds.start(batch, attempts -> {
                    attempts.forEach(attempt -> attempt.starter = this);
                    new LoaderCall<>(loads, source, attempts).submit(executor);
                }));
            }
            pending.forEach(this::checkCanEnd);
            onDone();
        } catch (Throwable failure) {
            caller.fail(failure);
        }
    }

    /** A loader that has made this call may wait for the future. */
    private void checkCanEnd(LoadRequest<K, V> request) {
        LoaderCall<K, V> queued = request.load.queued;
        if (queued != null && LimitedExecutor.isSharedLoader()) {
            queued.run();
        } else if (!request.isAttempt && !CallContext.isInCallersListener()) {
            request.checkNotOwnLoad();
        }
    }

    @Override
    protected void onDone() {
        try {
            LoadRequest<K, V> next = pending.peek();
            for (; next != null && next.isOver(); next = pending.peek()) {
                rounds.takeResult(next.key, pending.remove().result());
            }
            if (next != null) {
                await(next);
            } else if (refresher != null && refresher.waits() && !rounds.refreshes.isEmpty()) {
                refresher.afterWait(rounds.refreshes, rounds.refreshesStartNanos, caller, this::endRound);
            } else if (!caller.future.isDone()) {
                endRound();
            }
        } catch (Throwable failure) {
            caller.fail(failure);
        }
    }

    private void await(LoadRequest<K, V> request) {
        request.load.whenDone(this);
        if (request.isOver()) {
            request.load.wake(this);
        } else if (caller.future.isDone()) {
            giveUp();
        }
    }

    private void endRound() {
        rounds.endRound();
        proceed();
    }

    private void giveUp() {
        for (LoadRequest<K, V> request : pending) {
            request.load.remove(this);
            request.giveUp();
        }
    }
}
