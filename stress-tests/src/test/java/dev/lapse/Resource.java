package dev.lapse;

import java.util.concurrent.atomic.AtomicInteger;

/** A value that counts its releases. */
final class Resource {
    private final AtomicInteger begun = new AtomicInteger();
    private volatile boolean over;

    /** The releases that have begun. */
    int releases() {
        return begun.get();
    }

    boolean isReleaseOver() {
        return over;
    }

    /** Returns true if this is the first release. */
    boolean beginRelease() {
        return begun.incrementAndGet() == 1;
    }

    void endRelease() {
        over = true;
    }
}
