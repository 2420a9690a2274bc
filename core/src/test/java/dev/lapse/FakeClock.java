package dev.lapse;

import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that starts at 0, moves when told, and counts its readings. */
public final class FakeClock implements InstantSource {
    public final AtomicLong readings = new AtomicLong();
    public volatile long now;

    /** Runs once, between the next reading and its return. */
    public volatile Runnable afterNextReading;

    public synchronized void advance(long millis) {
        now += millis;
    }

    @Override
    public long millis() {
        readings.incrementAndGet();
        long reading = now;
        Runnable action = afterNextReading;
        if (action != null) {
            afterNextReading = null;
            action.run();
        }
        return reading;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }
}
