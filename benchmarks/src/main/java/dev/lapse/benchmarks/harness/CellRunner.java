package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Cell.Operation;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Runs one {@link Cell} of the matrix on Lapse or on Caffeine. */
public final class CellRunner extends AbstractRunner {
    private static final long LISTENER_TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final long LISTENER_POLL_NANOS = 20_000;

    private final Cell cell;
    private final Workload workload;
    private final Variant variant;
    private final boolean merges;
    private final Object[] requests;
    private final LongAdder notifications;
    private final long initialWrites;

    enum Subject {
        LAPSE,
        LAPSE_WITH_SIZING,
        CAFFEINE;

        CacheUnderTest create(Setting setting, Runnable onRemoval) {
            return switch (this) {
                case LAPSE -> setting.lapse(setting.maximum(), onRemoval);
                case LAPSE_WITH_SIZING -> setting.lapseWithSizing(setting.maximum(), onRemoval);
                case CAFFEINE -> setting.caffeine(setting.maximum(), onRemoval);
            };
        }
    }

    /**
     * Takes the cell by its index in {@link Cell#ALL} and the subject by its name, as each {@link IsolatedLoader} has
     * its own copies.
     */
    public CellRunner(int cell, String subject, Object[] requests, Object[] initialKeys, int threads) {
        this(Cell.ALL.get(cell), Subject.valueOf(subject), requests, initialKeys, threads, new LongAdder());
    }

    CellRunner(
            Cell cell, Subject subject, Object[] requests, Object[] initialKeys, int threads, LongAdder notifications) {
        super(subject.create(cell.setting(), notifications::increment), threads);
        this.cell = cell;
        this.workload = cell.operation().workload;
        this.variant = cell.variant();
        this.merges = cell.operation() == Operation.MERGE;
        this.requests = requests;
        this.notifications = notifications;
        this.initialWrites = Workload.fill(cache, initialKeys);
    }

    /** Returns a runner of Lapse from a new class loader: the release in a jar, or the current build for null. */
    public static Runner lapse(Cell cell, @Nullable Path jar, CellKeys keys, int threads)
            throws ReflectiveOperationException {
        return isolated(Subject.LAPSE, cell, jar, keys, threads);
    }

    /** Returns a runner of the current build that estimates other sizes, from a new class loader. */
    public static Runner lapseWithSizing(Cell cell, CellKeys keys, int threads) throws ReflectiveOperationException {
        return isolated(Subject.LAPSE_WITH_SIZING, cell, null, keys, threads);
    }

    /** Returns a runner of Caffeine from a new class loader. */
    public static Runner caffeine(Cell cell, CellKeys keys, int threads) throws ReflectiveOperationException {
        return isolated(Subject.CAFFEINE, cell, null, keys, threads);
    }

    private static Runner isolated(Subject subject, Cell cell, @Nullable Path jar, CellKeys keys, int threads)
            throws ReflectiveOperationException {
        return new IsolatedLoader(jar)
                .newRunner(
                        CellRunner.class, Cell.ALL.indexOf(cell), subject.name(), keys.requests, keys.initial, threads);
    }

    @Override
    long step(int position) {
        if (!merges) {
            return workload.step(cache, variant, requests, position);
        }
        Object key = requests[position & (Workload.REQUESTS - 1)];
        cache.merge(key, Value.forKey(key));
        return 0;
    }

    @Override
    public void finishSlice() {
        if (cell.setting() != Setting.LISTENER) {
            return;
        }
        // Each value that was stored and is no longer held makes one notification.
        long start = System.nanoTime();
        while (initialWrites + writesAndMisses.sum() - cache.cleanUp() > notifications.sum()) {
            if (System.nanoTime() - start > LISTENER_TIMEOUT_NANOS) {
                throw new IllegalStateException(cell.name() + ": the listener was not told of every removal");
            }
            LockSupport.parkNanos(LISTENER_POLL_NANOS);
        }
    }

    @Override
    public void becomeIdle() throws InterruptedException {
        if (workload == Workload.READ && writesAndMisses.sum() > 0) {
            throw new IllegalStateException(cell.name() + ": a read missed, though all keys fit in the cache");
        }
        if (cell.setting() == Setting.TTL_20MS) {
            // Lapse's reaper would otherwise remove the remaining entries during the other cache's slice.
            Thread.sleep(Setting.SHORT_TTL.toMillis() + 1);
        }
        cache.cleanUp();
    }
}
