package dev.lapse.engine.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Snapshot;

/** One reader's right to refresh an entry. It ends once, and then a later read may try again. Any thread. */
final class RefreshClaim<K, V> extends Callback<K, V> {
    final Snapshot<K, V> hit;
    private final Time time;
    private final long claimedAt;

    @GuardedBy("this")
    private boolean ended;

    RefreshClaim(Snapshot<K, V> hit, Time time, long claimedAt) {
        this.hit = hit;
        this.time = time;
        this.claimedAt = claimedAt;
    }

    @Override
    synchronized void onDone() {
        if (!ended) {
            ended = true;
            hit.retryRefreshLater(now(), time);
        }
    }

    /** A load's callback must not throw, even if the user's clock does. */
    private long now() {
        try {
            return time.now();
        } catch (RuntimeException clockFailed) {
            return claimedAt;
        }
    }
}
