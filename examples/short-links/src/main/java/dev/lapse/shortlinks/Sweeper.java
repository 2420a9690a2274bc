package dev.lapse.shortlinks;

import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes expired rows in the background. This only frees space, and no response depends on it. */
final class Sweeper implements AutoCloseable {
    static final int BATCH_SIZE = 500;

    private static final Logger LOG = LoggerFactory.getLogger(Sweeper.class);

    private final Database database;
    private final InstantSource clock;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @SuppressWarnings("FutureReturnValueIgnored") // A sweep logs its own failure.
    Sweeper(Database database, InstantSource clock, Duration interval) {
        this.database = database;
        this.clock = clock;
        if (!interval.isZero()) {
            timer.scheduleWithFixedDelay(this::sweep, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    void sweep() {
        try {
            int found = BATCH_SIZE;
            while (found == BATCH_SIZE && !timer.isShutdown()) {
                found = database.deleteExpired(clock.millis(), BATCH_SIZE);
            }
        } catch (RuntimeException failure) {
            LOG.warn("Could not delete expired links, and will try again: {}", failure.toString());
        }
    }

    /** Lets a batch finish, because an interrupt would close H2's file. */
    @Override
    public void close() {
        timer.shutdown();
        try {
            timer.awaitTermination(10, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
