package dev.lapse;

import java.util.concurrent.atomic.AtomicInteger;

/** A value that counts how often it has been released. */
public final class Resource {
    private final AtomicInteger releases = new AtomicInteger();
    public final long weight;
    public final long expiry;

    public Resource() {
        this(1, Long.MAX_VALUE);
    }

    public Resource(long weight, long expiry) {
        this.weight = weight;
        this.expiry = expiry;
    }

    public void release() {
        releases.incrementAndGet();
    }

    public int releases() {
        return releases.get();
    }
}
