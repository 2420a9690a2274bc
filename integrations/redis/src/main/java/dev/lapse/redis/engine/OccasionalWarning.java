package dev.lapse.redis.engine;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A warning that is logged at most once a minute, as its cause may strike every call. Thread-safe. */
final class OccasionalWarning {
    static final System.Logger LOG = System.getLogger("dev.lapse.redis");

    private static final long INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final String message;
    private final AtomicLong nextNanos = new AtomicLong(System.nanoTime());

    OccasionalWarning(String message) {
        this.message = message;
    }

    void log(@Nullable Throwable cause) {
        long now = System.nanoTime();
        long next = nextNanos.get();
        if (now - next >= 0 && nextNanos.compareAndSet(next, now + INTERVAL_NANOS)) {
            LOG.log(System.Logger.Level.WARNING, message, cause);
        }
    }
}
