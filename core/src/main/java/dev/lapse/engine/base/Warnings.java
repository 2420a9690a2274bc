package dev.lapse.engine.base;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One cache's warnings. The {@code post} methods only take note, and may be called under a lock. Any thread. */
public final class Warnings {
    /** True if anything has been posted and not logged. It is all that a call reads when nothing is wrong. */
    private volatile boolean pending;

    private volatile @Nullable Throwable keyFailure;
    private volatile boolean keyHasChanged;
    private final AtomicBoolean changedKeyIsLogged = new AtomicBoolean();
    private final AtomicBoolean refusalIsLogged = new AtomicBoolean();

    /** Notes what a key or tag threw during a removal. Of several failures in a row, the last is logged. */
    public void postKeyFailure(Throwable failure) {
        keyFailure = failure;
        pending = true;
    }

    /** Notes that a key no longer finds its entry. That is logged once. */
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
            Log.warn("A key's or tag's hashCode or equals threw as its entry left; it stays in memory", failure);
        }
        if (keyHasChanged && !changedKeyIsLogged.getAndSet(true)) {
            Log.warn(
                    "A key was changed while it was cached, so that its hashCode or equals no longer finds its entry."
                            + " Use keys that are immutable, or copy a key before you write it",
                    null);
        }
    }

    /** Logs the first time that the user's executor refuses a task. The caller holds no lock. */
    public void logRefusal(Throwable refusal) {
        if (!refusalIsLogged.getAndSet(true)) {
            Log.warn("The executor refused a task; such notifications go to the shared pool", refusal);
        }
    }
}
