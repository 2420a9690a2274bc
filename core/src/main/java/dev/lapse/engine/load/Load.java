package dev.lapse.engine.load;

import static dev.lapse.engine.background.LimitedExecutor.FIRST_WAIT_MILLIS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Placeholder;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.TrackedValue;
import dev.lapse.engine.store.ValueLease;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One key's load, which callers share. It has one <i>attempt</i>, which is a call to a loader, and gets another if a
 * caller finds it overdue. The first value, absence or timeout ends the load for all. Any other result ends it only if
 * no other attempt is running. Any thread.
 */
final class Load<K, V> extends Awaited implements Placeholder.Claimant {
    /** An overdue load with more callers than this keeps no further callers of {@code refresh} waiting. */
    private static final int MAX_CALLERS_WHEN_OVERDUE = 256;

    final Placeholder<K, V> placeholder;

    /** The call that is to run this load, for as long as it waits for a thread. */
    volatile @Nullable LoaderCall<K, V> queued;

    /** True once a loader has been called, after which the result may be older than a change at the source. */
    volatile boolean hasStarted;

    /** The load that follows this one for the refreshes that came after its start, while those are being woken. */
    volatile @Nullable Load<K, V> followUp;

    @GuardedBy("this")
    private boolean needsFollowUp;

    /** The requests that have begun or joined this load, and have not given up. */
    @GuardedBy("this")
    private long callers = 1;

    private volatile @Nullable LoadResult<V> result;

    /** The newest attempt, which links to the older ones. */
    @GuardedBy("this")
    private LoadRequest<K, V> newestAttempt;

    @GuardedBy("this")
    private long waitMillis = FIRST_WAIT_MILLIS;

    @GuardedBy("this")
    private long overdueAt;

    /** The callers that want a lease on the value, with the lease once they have one. */
    @GuardedBy("this")
    private @Nullable Map<LoadRequest<K, V>, @Nullable ValueLease<K, V>> leases;

    Load(LoadRequest<K, V> firstAttempt, @Nullable Snapshot<K, V> refreshed, long now) {
        newestAttempt = firstAttempt;
        placeholder = new Placeholder<>(firstAttempt.key, this, refreshed);
        overdueAt = Deadlines.after(now, FIRST_WAIT_MILLIS);
    }

    /** Creates a load that has claimed its key and called its loader. */
    Load(Placeholder<K, V> claimed, LoadRequest<K, V> firstAttempt, long startedAt) {
        hasStarted = true;
        newestAttempt = firstAttempt;
        placeholder = claimed;
        overdueAt = Deadlines.after(startedAt, FIRST_WAIT_MILLIS);
    }

    @Override
    public boolean isDone() {
        return result != null;
    }

    /** Returns the thread of the newest attempt that is running its loader, if any. */
    @Override
    public synchronized @Nullable Thread owner() {
        Thread owner = null;
        for (LoadRequest<K, V> attempt = newestAttempt;
                attempt != null && owner == null;
                attempt = attempt.olderAttempt) {
            owner = attempt.thread;
        }
        return owner;
    }

    @Override
    public synchronized long nextAttemptAt() {
        return overdueAt;
    }

    @Override
    public synchronized boolean mayGiveWay(long now) {
        boolean hasBeenOverdue = waitMillis > FIRST_WAIT_MILLIS || Deadlines.isExpired(overdueAt, now);
        return isDone() || hasBeenOverdue || (isUnattended() && owner() == null);
    }

    synchronized boolean isUnattended() {
        return callers == 0;
    }

    synchronized boolean isOverdueAndCrowded() {
        return waitMillis > FIRST_WAIT_MILLIS && callers > MAX_CALLERS_WHEN_OVERDUE;
    }

    synchronized void addCaller() {
        callers++;
    }

    /** Follows a caller's giving up, however often it is called for that caller. */
    void removeCaller(LoadRequest<K, V> request) {
        synchronized (this) {
            callers -= request.hasGivenUp ? 0 : 1;
            request.hasGivenUp = true;
        }
        freeIfUnattended();
    }

    @Override
    public void onDropped() {
        freeIfUnattended();
    }

    /** A load with no callers lets its queued call give way. If it cannot be stored either, it ends. */
    private void freeIfUnattended() {
        LoaderCall<K, V> call;
        synchronized (this) {
            if (callers > 0 || isDone()) {
                return;
            }
            if (placeholder.endedBy() != null) {
                result = LoadResult.retry();
            }
            call = newestAttempt.call;
        }
        if (call != null) {
            call.onUnattended();
        }
    }

    @Override
    public @Nullable Exception sharedFailure() {
        LoadResult<V> known = result;
        return hasStarted && known != null && known.isShared() && known.failure() instanceof Exception failure
                ? failure
                : null;
    }

    /** Returns true for the first caller that asks for a {@link #followUp}. */
    synchronized boolean askForFollowUp() {
        boolean isFirst = !needsFollowUp;
        needsFollowUp = true;
        return isFirst;
    }

    /** Adds a caller. Returns true if it is to run another attempt, rather than wait. */
    synchronized boolean joinOrAddAttempt(LoadRequest<K, V> attempt, long now) {
        addCaller();
        if (isDone() || !Deadlines.isExpired(overdueAt, now)) {
            return false;
        }
        waitMillis = Deadlines.after(waitMillis, waitMillis);
        overdueAt = Deadlines.after(now, waitMillis);
        attempt.olderAttempt = newestAttempt;
        newestAttempt = attempt;
        return true;
    }

    /** Follows the end of an attempt. Allocates nothing. If this ends the load, the caller must wake the waiters. */
    @GuardedBy("this")
    void endAttempt(LoadResult<V> outcome, boolean endsLoad) {
        for (LoadRequest<K, V> attempt = newestAttempt; attempt != null && !endsLoad; attempt = attempt.olderAttempt) {
            if (!attempt.hasResult()) {
                return;
            }
        }
        if (result == null) {
            result = outcome;
        }
    }

    /** Returns the result for a waiter that joined at a number of filters, or null if that waiter must start again. */
    @Nullable
    LoadResult<V> resultFor(int knownFilters) {
        LoadResult<V> known = result;
        return known != null && knownFilters <= known.maxFilters() ? known : null;
    }

    synchronized void wantLease(LoadRequest<K, V> request) {
        if (leases == null) {
            leases = new HashMap<>();
        }
        leases.put(request, null);
    }

    /** Leases a value to the callers before it is stored, so that it is not released before they have it. */
    synchronized void offer(TrackedValue<K, V> value) {
        if (leases != null) {
            leases.replaceAll((request, lease) -> lease != null ? lease : value.tryLease());
        }
    }

    synchronized @Nullable ValueLease<K, V> takeLease(LoadRequest<K, V> request) {
        return leases == null ? null : leases.remove(request);
    }
}
