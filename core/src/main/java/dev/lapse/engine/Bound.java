package dev.lapse.engine;

import dev.lapse.Eviction;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The one maximum of a whole cache, in entries or in weight, and the choice of the segment that makes room. Any thread.
 *
 * <p>A writer reserves room before its entry becomes visible, and room is released only after an entry has left, so no
 * observer sees more than the maximum. In a full cache a writer normally swaps within its own segment and touches
 * nothing here.
 */
final class Bound<K, V> {
    private static final double FORESIGHT = 16;

    private final long maximum;
    private final Segments<K, V> segments;
    private final AtomicLong used = new AtomicLong();

    /** No entry expires before this. Only writers move it, so for a lone writer it holds whatever the reaper does. */
    private final AtomicLong earliestDeadline = new AtomicLong(Deadlines.NEVER);

    final Policy<K, V> policy;

    Bound(long maximum, Eviction eviction, Segments<K, V> segments) {
        this.maximum = maximum;
        this.segments = segments;
        this.policy = switch (eviction) {
            case LRU -> new LruPolicy<>(segments);
            case ADAPTIVE -> new AdaptivePolicy<>(this::headroom, segments.all.length);
        };
    }

    /** Returns how many times what is in use would fit. A few light entries say little, so it looks only so far ahead. */
    private double headroom() {
        return Math.min((double) maximum / Math.max(used.get(), 1), FORESIGHT);
    }

    /** Tells whether an entry could be stored in an empty cache. */
    boolean fits(long weight) {
        return weight <= maximum && maximum > 0;
    }

    boolean tryReserve(long room) {
        for (long seen = used.get(); room <= maximum - seen; seen = used.get()) {
            if (used.compareAndSet(seen, seen + room)) {
                return true;
            }
        }
        return false;
    }

    void release(long room) {
        used.addAndGet(-room);
    }

    /** Releases the room that a writer holds and has not filled. */
    void giveBack(Write<K, V> write) {
        if (write.room != 0) {
            release(write.room);
            write.room = 0;
        }
    }

    private boolean hasRoomFor(Write<K, V> write) {
        return write.missing <= maximum - used.get();
    }

    /** Hears of a new entry's deadline, after its segment has published it. */
    void noteDeadline(long deadline) {
        if (deadline < earliestDeadline.get()) {
            earliestDeadline.accumulateAndGet(deadline, Math::min);
        }
    }

    boolean mayHoldExpired(long now) {
        return Deadlines.isExpired(earliestDeadline.get(), now);
    }

    /** Tells whether a segment's own victim is nearly as good a choice as any in the cache. */
    boolean isFair(Entry<K, V> victim, @Nullable Entry<K, V> spared) {
        return segments.all.length == 1
                || policy.isNearlyFirst(victim)
                || firstSegment(spared) == null
                || policy.isNearlyFirst(victim);
    }

    /** Takes one step towards room for a writer that found none in its own segment. The caller holds no lock. */
    void makeRoom(Write<K, V> write, int attempt) {
        if (mayHoldExpired(write.now)) {
            expireUntilThereIsRoom(write);
            return;
        }
        Segment<K, V> giver = firstSegment(write.spared);
        if (giver == null) {
            // Writers hold all the room. Two heavy ones with a half each would wait for ever.
            giveBack(write);
            Waiting.pause(attempt);
            return;
        }
        giver.lock.lock();
        try {
            Entry<K, V> victim = hasRoomFor(write) ? null : giver.victim(write.spared);
            if (victim != null) {
                write.room += giver.evict(victim, write.now);
                giver.afterRemovals();
            }
        } finally {
            giver.lock.unlock();
        }
    }

    private void expireUntilThereIsRoom(Write<K, V> write) {
        for (Segment<K, V> segment : segments.all) {
            while (segment.expireBatch(write.now)) {
                if (hasRoomFor(write)) {
                    return;
                }
            }
        }
        earliestDeadline.set(segments.nextDue());
        // A writer may have published a deadline after the scan and compared it with the old value.
        noteDeadline(segments.nextDue());
    }

    /** Finds the segment with the best victim, and brings the policy up to date on it. */
    private @Nullable Segment<K, V> firstSegment(@Nullable Entry<K, V> spared) {
        Segment<K, V> found = null;
        Entry<K, V> first = null;
        for (Segment<K, V> segment : segments.all) {
            Entry<K, V> offered = segment.peekVictim(spared);
            if (offered != null && (first == null || policy.goesBefore(offered, first))) {
                found = segment;
                first = offered;
            }
        }
        if (first != null) {
            policy.noteFirst(first);
        }
        return found;
    }

    void validate(long weight) {
        Invariants.check(used.get() == weight, "the room in use is not the weight of the entries");
        Invariants.check(weight <= maximum, "the maximum is exceeded");
        Invariants.check(earliestDeadline.get() <= segments.nextDue(), "the earliest deadline is too late");
    }
}
