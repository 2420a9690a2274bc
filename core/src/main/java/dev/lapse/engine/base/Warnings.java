package dev.lapse.engine.base;

import org.jspecify.annotations.Nullable;

/** One cache's warnings. The {@code post} methods only take note, and may be called under a lock. Any thread. */
public final class Warnings {
    /** A warning that is logged once for each cache. */
    public enum Kind {
        EXECUTOR_REFUSED("The executor refused a task; such notifications go to the shared pool"),
        KEY_CHANGED("A key was changed while it was cached, so that its hashCode or equals no longer finds its entry."
                + " Use keys that are immutable, or copy a key before you write it");

        private final String message;

        Kind(String message) {
            this.message = message;
        }

        @SuppressWarnings("EnumOrdinal") // An EnumSet would make every cache larger.
        private int bit() {
            return 1 << ordinal();
        }
    }

    /** True if anything has been posted and not logged. It is all that a call reads when nothing is wrong. */
    private volatile boolean pending;

    private volatile @Nullable Throwable keyFailure;

    /** This field and the next have a bit for each kind. They change under this object's lock. */
    private volatile int posted;

    private int logged;

    /** Notes what a key or tag threw during a removal. Of several failures in a row, the last is logged. */
    public void postKeyFailure(Throwable failure) {
        keyFailure = failure;
        pending = true;
    }

    public void post(Kind kind) {
        if ((posted & kind.bit()) == 0) {
            synchronized (this) {
                posted |= kind.bit();
            }
            pending = true;
        }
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
        for (Kind kind : Kind.values()) {
            if ((posted & kind.bit()) != 0) {
                logOnce(kind, null);
            }
        }
    }

    /** The caller holds no lock. */
    public void logOnce(Kind kind, @Nullable Throwable cause) {
        synchronized (this) {
            if ((logged & kind.bit()) != 0) {
                return;
            }
            logged |= kind.bit();
        }
        Log.warn(kind.message, cause);
    }
}
