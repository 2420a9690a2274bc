package dev.lapse.engine.load;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Log;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Snapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Reloads entries in the background before they expire. A reader only claims the refresh and hands it to the executor,
 * so it takes no lock. Any thread.
 */
final class Refresher<K, V> {
    private final Time time;
    private final LoadRegistry<K, V> registry;
    private final Executor executor;

    Refresher(Time time, LoadRegistry<K, V> registry, Executor executor) {
        this.time = time;
        this.registry = registry;
        this.executor = executor;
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
        List<Snapshot<K, V>> due =
                hits.stream().filter(hit -> hit.tryClaimRefresh(now)).toList();
        if (due.isEmpty()) {
            return false;
        }
        try {
            executor.execute(() -> run(due, loader, now));
        } catch (RuntimeException | OutOfMemoryError rejection) {
            // The values are still live, and a later miss loads on its own thread.
            due.forEach(hit -> hit.retryRefreshLater(now));
        }
        return true;
    }

    private void run(List<Snapshot<K, V>> due, Consumer<List<Load<K, V>>> loader, long claimedAt) {
        List<Load<K, V>> loads = new ArrayList<>();
        for (Snapshot<K, V> hit : due) {
            Load<K, V> load = registry.registerRefresh(hit);
            if (load != null) {
                boolean logsFailure = loads.isEmpty();
                loads.add(load);
                load.addCallback(result -> {
                    hit.retryRefreshLater(nowOr(claimedAt));
                    if (logsFailure && result.failure() != null) {
                        Log.warn("A refresh failed; the old value stays until its deadline", result.failure());
                    }
                });
            }
        }
        if (!loads.isEmpty()) {
            loader.accept(loads);
        }
    }

    /** A load's callback must not throw, even if the user's clock does. */
    private long nowOr(long fallback) {
        try {
            return time.now();
        } catch (RuntimeException clockFailed) {
            return fallback;
        }
    }
}
