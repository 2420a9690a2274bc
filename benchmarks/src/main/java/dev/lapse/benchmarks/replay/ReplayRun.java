package dev.lapse.benchmarks.replay;

import dev.lapse.RemovalCause;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.benchmarks.replay.ReplayCache.Maximum;
import dev.lapse.benchmarks.replay.ReplayCache.StoredValue;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One replay of a trace through one new cache: a get for each read, and a set for each write or miss. The threads take the
 * requests in short batches, in order, and the clock shows the time of the latest batch taken.
 */
final class ReplayRun implements InstantSource {

    final LongAdder hits = new LongAdder();
    final LongAdder late = new LongAdder();
    final LongAdder evictions = new LongAdder();
    final LongAdder expirations = new LongAdder();

    private final TimedTrace timedTrace;
    private final AtomicLong taken = new AtomicLong();
    private final AtomicLong now = new AtomicLong();
    private final LongAdder stored = new LongAdder();
    private final Semaphore notifications = new Semaphore(0);

    ReplayRun(TimedTrace timedTrace) {
        this.timedTrace = timedTrace;
    }

    @Override
    public long millis() {
        return now.get();
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }

    /** Replays with no listener, and returns requests a second. */
    double measureRate(ReplayCache.Factory factory, long maximum, WorkerThreads threads)
            throws InterruptedException, ExecutionException {
        ReplayCache replayCache = create(factory, maximum, null);
        double rate = threads.rate(thread -> replay(replayCache, maximum));
        replayCache.close();
        return rate;
    }

    /** Replays with a listener, and waits until the listener has been told of every removal. */
    void countRemovals(ReplayCache.Factory factory, long maximum, WorkerThreads threads)
            throws InterruptedException, ExecutionException {
        ReplayCache replayCache = create(factory, maximum, this::onRemoval);
        threads.rate(thread -> thread == 0 || !timedTrace.needsOneThread() ? replay(replayCache, maximum) : 0);
        long gone = stored.sum() - replayCache.cleanUpAndCount();
        if (gone > 0 && !notifications.tryAcquire(Math.toIntExact(gone), 1, TimeUnit.MINUTES)) {
            throw new IllegalStateException(
                    "of " + gone + " removals, " + notifications.availablePermits() + " were notified");
        }
        replayCache.close();
    }

    /** Returns how much of the trace the threads have taken. Any thread may call this method. */
    long percentDone() {
        return Math.min(100, 100 * taken.get() / timedTrace.keys.length);
    }

    private ReplayCache create(ReplayCache.Factory factory, long maximum, @Nullable Consumer<RemovalCause> listener) {
        return factory.create(new Maximum(maximum, timedTrace.weighted()), timedTrace.expires, this, listener);
    }

    private void onRemoval(RemovalCause cause) {
        if (cause == RemovalCause.EVICTED) {
            evictions.increment();
        } else if (cause == RemovalCause.EXPIRED) {
            expirations.increment();
        }
        notifications.release();
    }

    private long replay(ReplayCache replayCache, long maximum) {
        long replayed = 0;
        int batch = timedTrace.requestsPerBatch();
        for (long from = taken.getAndAdd(batch); from < timedTrace.keys.length; from = taken.getAndAdd(batch)) {
            now.accumulateAndGet(timedTrace.timeOf((int) from), Math::max);
            int to = (int) Math.min(from + batch, timedTrace.keys.length);
            hits.add(replay(replayCache, maximum, (int) from, to));
            replayed += to - from;
        }
        return replayed;
    }

    private int replay(ReplayCache replayCache, long maximum, int from, int to) {
        int hit = 0;
        int sets = 0;
        for (int request = from; request < to; request++) {
            if (timedTrace.trace.hasTimes() && timedTrace.timeOf(request) > now.get()) {
                now.accumulateAndGet(timedTrace.timeOf(request), Math::max);
            }
            // Read before the get, so that a value with a deadline up to this time was expired for the whole get.
            long asked = now.get();
            Integer key = timedTrace.keys[request];
            StoredValue value = timedTrace.isRead(request) ? replayCache.get(key) : null;
            if (value != null) {
                hit++;
                if (asked >= value.deadline()) {
                    late.increment();
                }
                continue;
            }
            long deadline = timedTrace.deadlineOf(request, asked);
            // No cache could keep a value that is too heavy, so it is not counted as an eviction.
            if (deadline > asked && timedTrace.weightOf(request) <= maximum) {
                replayCache.set(key, new StoredValue(deadline, timedTrace.weightOf(request)));
                sets++;
            } else if (!timedTrace.isRead(request)) {
                replayCache.remove(key);
            }
        }
        stored.add(sets);
        return hit;
    }
}
