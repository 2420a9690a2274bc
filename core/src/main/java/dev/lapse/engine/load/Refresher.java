package dev.lapse.engine.load;

import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Log;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reloads entries in the background once their refresh is due. A reader only claims the refresh and hands it to the
 * executor, so it takes no lock. With a {@link RefreshWait}, the reader registers the refresh itself, so that it and
 * other readers have a load to wait for. Any thread.
 *
 * <p>The argument {@code reload} runs the caller's loader for loads that have been registered.
 */
final class Refresher<K, V> {
    /** As many refreshes may wait for a thread as the cache's maximum, within these limits. */
    private static final int MIN_QUEUED = 4096;

    private static final int MAX_QUEUED = 65_536;

    /** Null if reads do not wait for refreshes. */
    final @Nullable RefreshWait<K, V> waiting;

    private final Time time;
    private final LoadRegistry<K, V> registry;
    private final Executor executor;

    Refresher(Settings<K, V> settings, Store<K, V> store, LoadRegistry<K, V> registry) {
        this.time = store.time;
        this.registry = registry;
        int queued = (int) Math.max(MIN_QUEUED, Math.min(settings.maximum(), MAX_QUEUED));
        executor = settings.executor == null ? LimitedExecutor.forLoads(queued) : settings.executor;
        waiting = settings.refreshWait.isZero() ? null : new RefreshWait<>(settings.refreshWait, store, registry);
    }

    /** Returns what a blocking read gives for a hit whose refresh may be due, or null if that is now a miss. */
    @Nullable
    LoadResult<V> read(Snapshot<K, V> hit, Consumer<List<Load<K, V>>> reload) {
        List<Load<K, V>> awaited = startIfDue(List.of(hit), reload);
        if (awaited != null && waiting != null) {
            waiting.await(awaited, System.nanoTime());
        }
        return answer(hit, awaited);
    }

    /** As {@link #read}, once {@link #startIfDue} has returned the given list and any wait is over. */
    @Nullable
    LoadResult<V> answer(Snapshot<K, V> hit, @Nullable List<Load<K, V>> awaited) {
        if (awaited != null && waiting != null) {
            return waiting.answer(hit.key(), awaited.isEmpty() ? null : awaited.get(0));
        }
        // The executor may have run the whole refresh on this thread, past the old value's deadline.
        return awaited != null && Deadlines.isExpired(hit.deadline(), time.now())
                ? null
                : LoadResult.of(hit.value(), Deadlines.NEVER);
    }

    /**
     * Claims each refresh that is due among the given hits, and starts one task to run them. Returns the refreshes that
     * the caller is to wait for, or null if it did nothing that could have taken time.
     */
    @Nullable
    List<Load<K, V>> startIfDue(Collection<Snapshot<K, V>> hits, Consumer<List<Load<K, V>>> reload) {
        // Refreshes nest on an executor that uses the caller's thread. Leave this one to a reader with more stack.
        if (NestingGuard.isDeep()) {
            return null;
        }
        long earliest = hits.stream().mapToLong(Snapshot::refreshAt).min().orElse(Deadlines.NEVER);
        long now = time.nowIfNear(earliest, Time.UNREAD);
        if (!Deadlines.isExpired(earliest, now)) {
            return null;
        }
        if (waiting != null) {
            return registerAndStart(hits, now, reload);
        }
        return claimAndStart(hits, now, reload) ? List.of() : null;
    }

    private boolean claimAndStart(Collection<Snapshot<K, V>> hits, long now, Consumer<List<Load<K, V>>> reload) {
        List<RefreshClaim<K, V>> claims = new ArrayList<>(hits.size());
        try {
            for (Snapshot<K, V> hit : hits) {
                RefreshClaim<K, V> claim = new RefreshClaim<>(hit, time, now);
                if (hit.tryClaimRefresh(now, true)) {
                    claims.add(claim);
                }
            }
            if (!claims.isEmpty()) {
                executor.execute(() -> registerAndRun(claims, reload));
            }
        } catch (RuntimeException | OutOfMemoryError | InternalError rejection) {
            // The values are still live, and a later miss loads on its own thread.
            giveUp(claims, List.of(), rejection);
        }
        return !claims.isEmpty();
    }

    private void registerAndRun(List<RefreshClaim<K, V>> claims, Consumer<List<Load<K, V>>> reload) {
        List<Load<K, V>> owned = List.of();
        try {
            owned = new ArrayList<>(claims.size());
            LoadTimeout timeout = registry.newTimeout();
            for (RefreshClaim<K, V> claim : claims) {
                Load<K, V> own = registry.newLoad(claim.hit.key(), timeout);
                Load<K, V> load = registry.joinOrRegisterRefresh(own, claim.hit);
                if (load == own) {
                    owned.add(own);
                }
                if (load != null) {
                    load.addCallback(claim);
                    registry.watchTimeout(load);
                }
            }
            if (!owned.isEmpty()) {
                logFailure(owned.get(0));
                reload.accept(owned);
            }
        } catch (Throwable error) {
            giveUp(claims, owned, error);
        }
    }

    private List<Load<K, V>> registerAndStart(
            Collection<Snapshot<K, V>> hits, long now, Consumer<List<Load<K, V>>> reload) {
        List<Load<K, V>> awaited = new ArrayList<>(hits.size());
        List<Load<K, V>> owned = new ArrayList<>(hits.size());
        List<RefreshClaim<K, V>> claims = new ArrayList<>(hits.size());
        try {
            LoadTimeout timeout = registry.newTimeout();
            for (Snapshot<K, V> hit : hits) {
                if (!Deadlines.isExpired(hit.refreshAt(), now)) {
                    continue;
                }
                RefreshClaim<K, V> claim = new RefreshClaim<>(hit, time, now);
                Load<K, V> own = registry.newLoad(hit.key(), timeout);
                own.owner = null;
                own.waiters().claim = claim;
                Load<K, V> load = registry.joinOrClaimRefresh(own, hit);
                if (load == own) {
                    claims.add(claim);
                    owned.add(own);
                    own.addCallback(claim);
                    registry.watchTimeout(own);
                }
                if (load != null) {
                    awaited.add(load);
                }
            }
            if (!owned.isEmpty()) {
                logFailure(owned.get(0));
                executor.execute(() -> runRegistered(claims, owned, reload));
            }
        } catch (RuntimeException | OutOfMemoryError | InternalError rejection) {
            giveUp(claims, owned, rejection);
        }
        return awaited;
    }

    private void runRegistered(
            List<RefreshClaim<K, V>> claims, List<Load<K, V>> owned, Consumer<List<Load<K, V>>> reload) {
        try {
            // The cache may have been closed, or the time limit have passed, while the task was queued.
            if (registry.isClosed()) {
                owned.forEach(load -> load.complete(LoadResult.failed(null, true)));
                owned.forEach(Load::afterCompletion);
            } else if (!owned.get(0).isDone()) {
                owned.forEach(load -> load.owner = Thread.currentThread());
                reload.accept(owned);
            }
        } catch (Throwable error) {
            giveUp(claims, owned, error);
        }
    }

    private void giveUp(List<RefreshClaim<K, V>> claims, List<Load<K, V>> owned, Throwable error) {
        LoadRunner.failAll(owned, error);
        for (int i = 0; i < claims.size(); i++) {
            claims.get(i).onDone();
        }
    }

    /** Has a refresh's failure logged, as it may have no caller to be thrown to. */
    static <K, V> void logFailure(Load<K, V> refresh) {
        refresh.addCallback(new Callback<>() {
            @Override
            void onDone() {
                try {
                    Throwable failure = refresh.outcome().failure();
                    if (failure != null) {
                        Log.warn("A refresh failed; the old value stays until its deadline", failure);
                    }
                } catch (OutOfMemoryError noMemory) {
                    // The load's other callbacks must still run.
                }
            }
        });
    }
}
