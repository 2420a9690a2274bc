package dev.lapse.engine.sizing;

import static java.util.Objects.requireNonNull;

import dev.lapse.Eviction;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.policy.EvictionOrder;
import dev.lapse.engine.policy.EvictionPolicy;
import dev.lapse.engine.timer.TimerWheel;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A cache of sampled keys with no values, which stands for a cache with a given maximum. One thread at a time, its
 * owner, calls it. A call that throws may leave it half changed, and the owner must then drop it.
 */
final class Miniature {
    private static final int MAX_BUCKETS = 4096;

    /** An allowance for what a policy remembers of keys that have left. */
    private static final int POLICY_BYTES_PER_NODE = 20;

    private final EvictionPolicy policy;
    private final EvictionOrder order;
    private final TimerWheel<MiniatureNode.Extended> wheel = new TimerWheel<>();
    private final long idleTimeout;
    private final MissedKey missedKey = new MissedKey();

    private @Nullable MiniatureNode[] buckets = new MiniatureNode[16];
    private long maximum;
    private long capacity;
    private long used;
    private int size;
    private int bytes;
    private long now;
    private long evictions;

    /** True from a loss of history until the next eviction or expiry. */
    private boolean warmingUp;

    /** Gives the policy the hash of a key that has no node. */
    private static final class MissedKey {
        int hash;

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof MissedKey key && key.hash == hash;
        }
    }

    Miniature(Eviction eviction, long idleTimeout) {
        policy = EvictionPolicy.create(eviction, 1, () -> (double) capacity / Math.max(used, 1), true);
        order = policy.order(0);
        this.idleTimeout = idleTimeout;
    }

    int size() {
        return size;
    }

    /** Returns the memory that grows with the number of keys. */
    int bytes() {
        return bytes;
    }

    /** Returns how many keys have been evicted, or not stored, for lack of capacity. */
    long evictions() {
        return evictions;
    }

    /** Tells whether a key may be absent only because the miniature did not see it being written. */
    boolean isWarmingUp() {
        return warmingUp;
    }

    void startWarmingUp() {
        warmingUp = true;
    }

    /** Sets the maximum that the miniature stands for, and the share of all keys that it sees. */
    void resize(long newMaximum, double samplingRate) {
        maximum = newMaximum;
        capacity = Math.round(newMaximum * samplingRate);
        makeRoom(0, null);
    }

    /** Sets the time, and removes the keys that have expired. */
    void advanceTo(long time) {
        now = time;
        for (MiniatureNode.Extended node = wheel.peek(now); node != null; node = wheel.peek(now)) {
            if (Deadlines.isExpired(node.deadline, now)) {
                remove(node);
                warmingUp = false;
            } else {
                wheel.cancel(node);
                wheel.schedule(node, node.deadline, now);
            }
        }
    }

    @Nullable
    MiniatureNode find(long id) {
        MiniatureNode node = buckets[bucketOf(id)];
        while (node != null && node.id != id) {
            node = node.next;
        }
        return node;
    }

    /** Looks a key up as a request does, and returns its node if that is a hit. */
    @Nullable
    MiniatureNode read(long id) {
        MiniatureNode node = find(id);
        if (node == null) {
            missedKey.hash = KeyHashes.hashOf(id);
            policy.recordMiss(0, missedKey);
            return null;
        }
        if (node instanceof MiniatureNode.Extended timed) {
            timed.deadline = Math.max(timed.deadline, Deadlines.afterUse(timed.endOfLife, now, idleTimeout));
        }
        recordHit(node);
        return node;
    }

    /** Stores a key in place of its old node, if it has one. */
    void write(long id, @Nullable MiniatureNode old, long weight, long endOfLife, long lifetime, int[] tags) {
        long deadline = Deadlines.afterUse(endOfLife, now, idleTimeout);
        MiniatureNode node = deadline == Deadlines.NEVER && tags.length == 0
                ? new MiniatureNode(id, weight)
                : new MiniatureNode.Extended(id, weight, tags);
        boolean fits = node.weight() <= capacity && maximum > 0;
        if (!fits || Deadlines.isExpired(deadline, now)) {
            evictions += fits ? 0 : 1;
            if (old != null) {
                remove(old);
            }
            return;
        }
        if (old != null
                && old.weight() == node.weight()
                && old.getClass() == node.getClass()
                && old.bytes() == node.bytes()) {
            node = old;
            recordHit(node);
        } else {
            insert(node, old);
        }
        if (node instanceof MiniatureNode.Extended extended) {
            extended.deadline = deadline;
            extended.endOfLife = endOfLife;
            extended.lifetime = lifetime;
            extended.tags = tags;
            wheel.cancel(extended);
            if (deadline != Deadlines.NEVER) {
                wheel.schedule(extended, deadline, now);
            }
        }
    }

    void remove(MiniatureNode node) {
        unlink(node);
        if (isOrdered(node)) {
            order.remove(node);
        }
    }

    void removeIf(Predicate<MiniatureNode> test) {
        for (MiniatureNode first : buckets) {
            for (MiniatureNode node = first; node != null; ) {
                MiniatureNode next = node.next;
                if (test.test(node)) {
                    remove(node);
                }
                node = next;
            }
        }
    }

    private void insert(MiniatureNode node, @Nullable MiniatureNode old) {
        makeRoom(node.weight() - (old == null ? 0 : old.weight()), old);
        if (old != null && isOrdered(old) && isOrdered(node)) {
            unlink(old);
            link(node);
            order.replace(old, node);
            return;
        }
        if (old != null) {
            remove(old);
        }
        link(node);
        if (isOrdered(node)) {
            order.add(node);
        }
    }

    /** As in a real cache, a key that weighs nothing is never evicted. */
    private static boolean isOrdered(MiniatureNode node) {
        return node.weight() > 0;
    }

    private void makeRoom(long needed, @Nullable MiniatureNode excluded) {
        while (needed > capacity - used) {
            remove((MiniatureNode) requireNonNull(order.victim(excluded)));
            evictions++;
            warmingUp = false;
        }
    }

    private void recordHit(MiniatureNode node) {
        if (isOrdered(node) && !policy.recordHit(0, node)) {
            order.applyHits();
            policy.recordHit(0, node);
        }
    }

    private void link(MiniatureNode node) {
        if (size >= buckets.length && buckets.length < MAX_BUCKETS) {
            growTable();
        }
        addToBucket(node);
        size++;
        used += node.weight();
        bytes += node.bytes() + POLICY_BYTES_PER_NODE;
    }

    private void unlink(MiniatureNode node) {
        int bucket = bucketOf(node.id);
        MiniatureNode before = requireNonNull(buckets[bucket]);
        if (before == node) {
            buckets[bucket] = node.next;
        } else {
            while (before.next != node) {
                before = requireNonNull(before.next);
            }
            before.next = node.next;
        }
        node.next = null;
        if (node instanceof MiniatureNode.Extended timed) {
            wheel.cancel(timed);
        }
        size--;
        used -= node.weight();
        bytes -= node.bytes() + POLICY_BYTES_PER_NODE;
    }

    private void growTable() {
        @Nullable MiniatureNode[] old = buckets;
        buckets = new MiniatureNode[2 * old.length];
        for (MiniatureNode first : old) {
            for (MiniatureNode node = first; node != null; ) {
                MiniatureNode next = node.next;
                addToBucket(node);
                node = next;
            }
        }
    }

    private void addToBucket(MiniatureNode node) {
        int bucket = bucketOf(node.id);
        node.next = buckets[bucket];
        buckets[bucket] = node;
    }

    private int bucketOf(long id) {
        return KeyHashes.hashOf(id) & (buckets.length - 1);
    }
}
