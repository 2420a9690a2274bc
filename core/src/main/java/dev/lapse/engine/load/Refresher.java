package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Log;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Snapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reloads entries in the background before they expire. A reader only claims the refresh and hands it to the executor,
 * so it takes no lock. Any thread.
 */
final class Refresher<K, V> {
    private static final int MAX_QUEUED = 4096;

    private final Time time;
    private final LoadRegistry<K, V> registry;
    private final Executor executor;

    /** Takes the user's executor, or null for the shared pool. */
    Refresher(Time time, LoadRegistry<K, V> registry, @Nullable Executor executor) {
        this.time = time;
        this.registry = registry;
        this.executor = executor == null ? new LimitedExecutor(MAX_QUEUED) : executor;
    }

    /**
     * Claims each refresh that is due among the given hits, and starts one task to run them. Returns true if it called
     * the executor.
     */
    boolean startIfDue(Collection<Snapshot<K, V>> hits, Consumer<List<Load<K, V>>> loader) {
        // Refreshes nest on an executor that uses the caller's thread. Leave this one to a reader with more stack.
        if (NestingGuard.isDeep()) {
            return false;
        }
        long earliest = hits.stream().mapToLong(Snapshot::refreshAt).min().orElse(Deadlines.NEVER);
        long now = time.nowIfNear(earliest, Time.UNREAD);
        if (!Deadlines.isExpired(earliest, now)) {
            return false;
        }
        List<Claim> claims = new ArrayList<>(hits.size());
        try {
            for (Snapshot<K, V> hit : hits) {
                Claim claim = new Claim(hit, now, claims.isEmpty());
                if (hit.tryClaimRefresh(now)) {
                    claims.add(claim);
                }
            }
            if (!claims.isEmpty()) {
                executor.execute(() -> run(claims, loader));
            }
        } catch (RuntimeException | OutOfMemoryError rejection) {
            // The values are still live, and a later miss loads on its own thread.
            giveUp(claims);
        }
        return !claims.isEmpty();
    }

    private void run(List<Claim> claims, Consumer<List<Load<K, V>>> loader) {
        List<Load<K, V>> loads = List.of();
        try {
            loads = new ArrayList<>(claims.size());
            LoadTimeout timeout = registry.newTimeout();
            for (Claim claim : claims) {
                Load<K, V> load = registry.registerRefresh(claim.hit, timeout);
                if (load != null) {
                    loads.add(load);
                    claim.watch(load);
                }
            }
            if (!loads.isEmpty()) {
                loader.accept(loads);
            }
        } catch (Throwable error) {
            LoadRunner.failAll(loads, error);
            giveUp(claims);
        }
    }

    private void giveUp(List<Claim> claims) {
        for (int i = 0; i < claims.size(); i++) {
            claims.get(i).end();
        }
    }

    /** The right to refresh one entry, which ends once. */
    private final class Claim extends Callback<K, V> {
        final Snapshot<K, V> hit;
        private final long claimedAt;
        private final boolean logsFailure;
        private @Nullable Load<K, V> load;
        private @Nullable Future<?> timer;

        @GuardedBy("this")
        private boolean ended;

        Claim(Snapshot<K, V> hit, long claimedAt, boolean logsFailure) {
            this.hit = hit;
            this.claimedAt = claimedAt;
            this.logsFailure = logsFailure;
        }

        void watch(Load<K, V> refresh) {
            load = refresh;
            timer = registry.watchTimeout(refresh);
            refresh.addCallback(this);
        }

        @Override
        void onDone() {
            end();
            if (timer != null) {
                timer.cancel(false);
            }
            try {
                Throwable failure = requireNonNull(load).outcome().failure();
                if (logsFailure && failure != null) {
                    Log.warn("A refresh failed; the old value stays until its deadline", failure);
                }
            } catch (OutOfMemoryError noMemory) {
                // The load's other callbacks must still run.
            }
        }

        synchronized void end() {
            if (!ended) {
                ended = true;
                hit.retryRefreshLater(now());
            }
        }

        /** A load's callback must not throw, even if the user's clock does. */
        private long now() {
            try {
                return time.now();
            } catch (RuntimeException clockFailed) {
                return claimedAt;
            }
        }
    }
}
