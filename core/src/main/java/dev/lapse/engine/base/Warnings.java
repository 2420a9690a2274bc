package dev.lapse.engine.base;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One cache's warnings. Each kind is logged for the 1st, 10th and 100th time and so on, and otherwise at most twice a
 * minute. The {@code post} methods only take note, and may be called under a lock. Any thread.
 */
public final class Warnings {
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(30);

    public enum Kind {
        REFRESH_FAILED("A refresh failed; the old value stays until its deadline"),
        LOAD_FAILED("A load failed after its callers had stopped waiting"),
        FILTER_THREW("The filter of a removeIf threw for a value that was loading; the value is not stored"),
        LISTENER_THREW("A removal listener threw"),
        RELEASE_FAILED("Releasing a value failed"),
        EXECUTOR_REFUSED("The executor refused a task; such notifications go to the shared pool"),
        REAPER_FAILED("The reaper failed, and will try again each second"),
        KEY_THREW("A key's or tag's hashCode or equals threw as its entry left; it stays in memory"),
        KEY_CHANGED("A key was changed while it was cached, so that its hashCode or equals no longer finds its entry."
                + " Use keys that are immutable, or copy a key before you write it");

        private final String message;

        Kind(String message) {
            this.message = message;
        }
    }

    private final String subject;

    /** By kind, as is the next field. */
    @GuardedBy("this")
    private final long[] counts = new long[Kind.values().length];

    @GuardedBy("this")
    private final long[] loggedAtNanos = new long[Kind.values().length];

    /** True if anything has been posted and not logged. It is all that a call reads when nothing is wrong. */
    private volatile boolean pending;

    private volatile @Nullable Throwable keyFailure;
    private volatile boolean keyHasChanged;

    public Warnings(@Nullable String cacheName) {
        subject = cacheName == null ? "Unnamed cache" : "Cache ".concat(cacheName);
    }

    /** Counts a failure, and logs it if that is due. The caller holds no lock. */
    @SuppressWarnings("EnumOrdinal") // Counting in arrays allocates nothing when the heap is full.
    public void warn(Kind kind, @Nullable Throwable failure) {
        long count = countAndCheckDue(kind.ordinal());
        if (count > 0) {
            Log.warn(subject, kind.message, count, failure);
        }
    }

    /** Returns the new count if it is to be logged, or else 0. */
    private synchronized long countAndCheckDue(int kind) {
        long count = ++counts[kind];
        long leadingDigits = count;
        while (leadingDigits % 10 == 0) {
            leadingDigits /= 10;
        }
        long now = System.nanoTime();
        if (leadingDigits != 1 && now - loggedAtNanos[kind] < QUIET_NANOS) {
            return 0;
        }
        loggedAtNanos[kind] = now;
        return count;
    }

    /** Notes what a key or tag threw during a removal. Several failures in a row count as the last of them. */
    public void postKeyFailure(Throwable failure) {
        keyFailure = failure;
        pending = true;
    }

    /** Notes that a key no longer finds its entry. */
    public void postChangedKey() {
        keyHasChanged = true;
        pending = true;
    }

    public boolean isPending() {
        return pending;
    }

    /** Logs what has been posted. The caller holds no lock. */
    public void logPending() {
        if (pending) {
            logPosted();
        }
    }

    private void logPosted() {
        pending = false;
        Throwable failure = keyFailure;
        if (failure != null) {
            keyFailure = null;
            warn(Kind.KEY_THREW, failure);
        }
        if (keyHasChanged) {
            keyHasChanged = false;
            warn(Kind.KEY_CHANGED, null);
        }
    }
}
