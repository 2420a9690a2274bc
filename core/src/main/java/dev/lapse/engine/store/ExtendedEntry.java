package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The entry of a cache with weights, tags, an idle timeout or refresh. It is never renewed in place: each write makes a
 * new one. Any thread may extend it or claim its refresh.
 *
 * <p>Under an idle timeout readers move the deadline by compare-and-set. Whoever makes the entry leave seals the
 * deadline the same way, so of a read at 99 and a count at 100 exactly one wins.
 */
final class ExtendedEntry<K, V> extends Entry<K, V> {
    private static final VarHandle REFRESH_AT = VarHandles.field(MethodHandles.lookup(), "refreshAt", long.class);

    /** A failed refresh is first tried again after this share of the time left, and then after twice as long. */
    private static final int FIRST_RETRY_SHARE = 16;

    /** From the write that began its life to the end of that life. */
    final long lifetime;

    private final long endOfLife;
    private final long weight;
    private long lastDeadline;

    /** When the next refresh may start; never while one is in progress. */
    private volatile long refreshAt;

    /** Belongs to whoever claimed the refresh. */
    private long retryDelay;

    /** Set before the entry is published. */
    TagIndex.@Nullable Link<K, V> tags;

    ExtendedEntry(K key, V value, long deadline, long endOfLife, long lifetime, long weight, long refreshAt) {
        super(key, value, deadline);
        this.lifetime = lifetime;
        this.endOfLife = endOfLife;
        this.weight = weight;
        this.refreshAt = refreshAt;
    }

    @Override
    long lastDeadline() {
        return lastDeadline;
    }

    @Override
    long endOfLife() {
        return endOfLife;
    }

    @Override
    long weight() {
        return weight;
    }

    @Override
    V take() {
        V value = super.take();
        lastDeadline = (long) DEADLINE.getAndSet(this, SEALED);
        return value;
    }

    @Override
    @Nullable
    V takeIfExpired(long now) {
        for (long seen = deadline(); !hasLeft() && Deadlines.isExpired(seen, now); seen = deadline()) {
            if (DEADLINE.compareAndSet(this, seen, SEALED)) {
                lastDeadline = seen;
                return super.take();
            }
        }
        return null;
    }

    @Override
    long refreshAt() {
        return refreshAt;
    }

    /** Returns true to one caller once a refresh is due. */
    boolean tryClaimRefresh(long now) {
        long due = refreshAt;
        return Deadlines.isExpired(due, now) && REFRESH_AT.compareAndSet(this, due, Deadlines.NEVER);
    }

    /** Gives up the claim after a refresh that replaced nothing. */
    void retryRefreshLater(long now) {
        if (!Deadlines.isExpired(endOfLife, now)) {
            retryDelay = retryDelay == 0
                    ? Math.max(1, Deadlines.until(endOfLife, now) / FIRST_RETRY_SHARE)
                    : Deadlines.after(retryDelay, retryDelay);
            refreshAt = Deadlines.after(now, retryDelay);
        }
    }
}
