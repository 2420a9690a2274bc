package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The exact count, and in the same way the exact weight. Any thread that holds no lock.
 *
 * <p>The sum of the segments' sizes is the number of live entries at a reading of the clock if no segment changed
 * between being summed and that reading, and nothing was due by then. The locks' versions show whether a segment
 * changed. If writers keep changing them, the caller posts a request, and each writer tries to answer it before it
 * locks. The writers that are running then all stand still for an instant, and one of them gets the sum. No lock is
 * held for the caller, so a caller that is descheduled holds up nobody.
 */
final class ExactCounter<K, V> {
    private static final long UNKNOWN = -1;

    /** How long a writer spins for a segment's holder before it goes on with its own write. */
    private static final int SPINS = 128;

    private final Segments<K, V> segments;
    private final Time time;
    private final AtomicReference<@Nullable Request> posted = new AtomicReference<>();

    private static final class Request {
        final boolean weighs;
        final long callerTime;
        volatile long sum = UNKNOWN;

        Request(boolean weighs, long callerTime) {
            this.weighs = weighs;
            this.callerTime = callerTime;
        }
    }

    ExactCounter(Segments<K, V> segments, Time time) {
        this.segments = segments;
        this.time = time;
    }

    /** Returns the number or the weight of the entries at an instant when all of them are live. */
    long sum(boolean weighs, long callerTime) {
        Request own = new Request(weighs, callerTime);
        try {
            while (!tryAnswer(own)) {
                segments.expireAll(time.now(callerTime));
                if (tryAnswer(own)) {
                    break;
                }
                posted.compareAndSet(null, own);
                for (int index = 0; index < segments.all.length && own.sum == UNKNOWN; index++) {
                    segments.all[index].awaitCurrentHolder();
                }
            }
            return own.sum;
        } finally {
            withdraw(own);
        }
    }

    /** Makes one attempt at any request that has been posted. Never waits long. */
    void help() {
        Request request = posted.get();
        if (request != null) {
            help(request);
        }
    }

    private void help(Request request) {
        for (Segment<K, V> segment : segments.all) {
            for (int spin = 0; segment.isWriteLocked(); spin++) {
                if (spin == SPINS) {
                    return;
                }
                Thread.onSpinWait();
            }
        }
        if (!tryAnswer(request)) {
            // Otherwise entries could come due faster than the caller alone removes them.
            segments.tryExpireBatches(time.now(request.callerTime));
        }
    }

    private boolean tryAnswer(Request request) {
        if (request.sum != UNKNOWN) {
            return true;
        }
        Segment<K, V>[] all = segments.all;
        long[] versions = new long[all.length];
        for (int i = 0; i < all.length; i++) {
            versions[i] = all[i].tryOptimisticRead();
        }
        long now = time.now(request.callerTime);
        long sum = 0;
        for (int i = 0; i < all.length; i++) {
            sum += request.weighs ? all[i].weight() : all[i].size();
            boolean hasDue = all[i].size() != 0 && Deadlines.isExpired(all[i].nextDue(), now);
            if (hasDue || !all[i].validate(versions[i])) {
                return false;
            }
        }
        request.sum = sum;
        withdraw(request);
        return true;
    }

    /** Reads first, because even a compare-and-set that fails takes the cache line from every writer. */
    private void withdraw(Request request) {
        if (posted.get() == request) {
            posted.compareAndSet(request, null);
        }
    }
}
