package dev.lapse.benchmarks.replay;

import dev.lapse.RemovalCause;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.benchmarks.replay.ReplayCache.StoredValue;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/**
 * One replay of a trace through one new cache: a get for each request, and a set after each miss. The threads take the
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
    private final LongAdder expiredDuringSet = new LongAdder();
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
        ReplayCache replayCache = factory.create(maximum, timedTrace.expires, this, null);
        double rate = threads.rate(thread -> replay(replayCache));
        replayCache.close();
        return rate;
    }

    /** Replays with a listener, and waits until the listener has been told of every removal. */
    void countRemovals(ReplayCache.Factory factory, long maximum, WorkerThreads threads)
            throws InterruptedException, ExecutionException {
        ReplayCache replayCache = factory.create(maximum, timedTrace.expires, this, this::onRemoval);
        threads.rate(thread -> replay(replayCache));
        // A set whose thread was held up past the value's deadline may or may not have stored it.
        long gone = timedTrace.keys.length - hits.sum() - expiredDuringSet.sum() - replayCache.cleanUpAndCount();
        if (gone > 0 && !notifications.tryAcquire(Math.toIntExact(gone), 1, TimeUnit.MINUTES)) {
            throw new IllegalStateException(
                    "of " + gone + " removals, " + notifications.availablePermits() + " were notified");
        }
        replayCache.close();
    }

    private void onRemoval(RemovalCause cause) {
        if (cause == RemovalCause.EVICTED) {
            evictions.increment();
        } else if (cause == RemovalCause.EXPIRED) {
            expirations.increment();
        }
        notifications.release();
    }

    private long replay(ReplayCache replayCache) {
        long replayed = 0;
        int batch = timedTrace.requestsPerBatch();
        for (long from = taken.getAndAdd(batch); from < timedTrace.keys.length; from = taken.getAndAdd(batch)) {
            now.accumulateAndGet(timedTrace.timeOf(from), Math::max);
            int to = (int) Math.min(from + batch, timedTrace.keys.length);
            hits.add(replay(replayCache, (int) from, to));
            replayed += to - from;
        }
        return replayed;
    }

    private int replay(ReplayCache replayCache, int from, int to) {
        int hit = 0;
        for (int request = from; request < to; request++) {
            // Read before the get, so that a value with a deadline up to this time was expired for the whole get.
            long asked = now.get();
            StoredValue value = replayCache.get(timedTrace.keys[request]);
            if (value == null) {
                long deadline = asked + timedTrace.ttlOf(request);
                replayCache.set(timedTrace.keys[request], new StoredValue(deadline));
                if (now.get() >= deadline) {
                    expiredDuringSet.increment();
                }
            } else {
                hit++;
                if (asked >= value.deadline()) {
                    late.increment();
                }
            }
        }
        return hit;
    }
}
