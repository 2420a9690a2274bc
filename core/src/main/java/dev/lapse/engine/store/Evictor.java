package dev.lapse.engine.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.policy.EvictionPolicy;
import dev.lapse.engine.policy.Node;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Frees capacity for a writer in a full cache. Expired entries go first, from any segment. Otherwise the writer evicts
 * from its own segment if the policy finds that segment's victim good enough, and from the best segment if not. Any
 * thread.
 */
final class Evictor<K, V> {
    /** A writer that has handled this many batches of timers, and found all of them renewed, evicts instead. */
    private static final int MAX_BATCHES = 128;

    private final Segments<K, V> segments;
    final EvictionPolicy policy;
    private final Time time;

    /**
     * No entry expires before this. Only writers change it, so a single writer can rely on it whatever the reaper does.
     */
    final AtomicLong earliestDeadline = new AtomicLong(Deadlines.NEVER);

    Evictor(Segments<K, V> segments, EvictionPolicy policy, Time time) {
        this.segments = segments;
        this.policy = policy;
        this.time = time;
    }

    /** Records a new entry's deadline, which its segment's {@link Segment#nextDue} must already take into account. */
    void onNewDeadline(long deadline) {
        long seen = earliestDeadline.get();
        while (deadline < seen && !earliestDeadline.compareAndSet(seen, deadline)) {
            seen = earliestDeadline.get();
        }
    }

    /**
     * Makes a segment's reservation large enough, evicting from that segment if need be. Returns false if the capacity
     * must come from {@link #freeElsewhere}.
     *
     * @param replaced the entry that the writer is about to replace, which is never evicted
     */
    @GuardedBy("segment")
    boolean tryReserve(Segment<K, V> segment, long needed, @Nullable Entry<K, V> replaced, long start) {
        long now = start;
        while (!segment.reservation.tryGrowTo(needed)) {
            now = readIfAnyDeadline(now);
            Entry<K, V> victim = mayHoldExpired(now) ? null : segment.victim(replaced);
            if (victim == null || !isGoodVictim(victim, replaced)) {
                return false;
            }
            segment.remove(victim, RemovalCause.EVICTED, now);
        }
        return true;
    }

    /**
     * Takes one step towards the capacity that a writer needs, in whichever segment is best. The caller holds no lock.
     */
    void freeElsewhere(
            Capacity.Reservation reservation, long needed, @Nullable Entry<K, V> replaced, long start, int attempt) {
        long now = readIfAnyDeadline(start);
        if (mayHoldExpired(now) && tryExpireUntilFree(reservation, needed, now)) {
            return;
        }
        // A segment's victim may turn out newer than it seemed without the lock. The search corrects the estimate.
        for (int searchesLeft = segments.all.length; ; searchesLeft--) {
            Segment<K, V> segment = segmentWithBestVictim(replaced);
            if (segment == null) {
                // Writers have reserved all the capacity. Two heavy ones that each kept half would wait for ever.
                reservation.release();
                Backoff.pause(attempt);
                return;
            }
            if (tryEvictFrom(segment, reservation, needed, replaced, now, searchesLeft == 0)) {
                return;
            }
        }
    }

    /** Returns false if it kept the segment's victim, because another segment may have a better one. */
    private boolean tryEvictFrom(
            Segment<K, V> segment,
            Capacity.Reservation reservation,
            long needed,
            @Nullable Entry<K, V> replaced,
            long now,
            boolean anyVictim) {
        segment.lock();
        try {
            Entry<K, V> victim = reservation.canGrowTo(needed) ? null : segment.victim(replaced);
            if (victim == null) {
                return true;
            }
            if (!anyVictim && !isGoodVictim(victim, replaced)) {
                return false;
            }
            segment.remove(victim, RemovalCause.EVICTED, now);
            segment.reservation.transferTo(reservation);
            return true;
        } finally {
            segment.unlock();
        }
    }

    /** Reads the clock if an eviction needs the time and the writer has not read it yet. */
    long readIfAnyDeadline(long known) {
        return time.ensureReadFor(earliestDeadline.get(), known);
    }

    private boolean mayHoldExpired(long now) {
        return Deadlines.isExpired(earliestDeadline.get(), now);
    }

    /** Returns false if it gave up, with timers still due and no entry found expired. */
    private boolean tryExpireUntilFree(Capacity.Reservation reservation, long needed, long now) {
        long used = reservation.usedInCache();
        for (int batches = 0; segments.expireBatches(now); batches += segments.all.length) {
            if (reservation.canGrowTo(needed) || reservation.usedInCache() < used) {
                return true;
            }
            if (batches >= MAX_BATCHES) {
                return false;
            }
        }
        earliestDeadline.set(segments.nextDue());
        // Read again: a writer may have added a deadline just now and compared it with the old value.
        onNewDeadline(segments.nextDue());
        return true;
    }

    /** If the victim seems bad, the policy may be out of date, so this asks it again after a search of all segments. */
    private boolean isGoodVictim(Entry<K, V> victim, @Nullable Entry<K, V> replaced) {
        return segments.all.length == 1
                || policy.isGoodVictim(victim)
                || segmentWithBestVictim(replaced) == null
                || policy.isGoodVictim(victim);
    }

    /** Also tells the policy of the best victim. Returns null if no segment has a victim. */
    private @Nullable Segment<K, V> segmentWithBestVictim(@Nullable Entry<K, V> replaced) {
        Segment<K, V> found = null;
        Node best = null;
        for (int index = 0; index < segments.all.length; index++) {
            Node victim = policy.order(index).peekVictim(replaced);
            if (victim != null && (best == null || policy.evictsBefore(victim, best))) {
                found = segments.all[index];
                best = victim;
            }
        }
        if (best != null) {
            policy.recordBestVictim(best);
        }
        return found;
    }
}
