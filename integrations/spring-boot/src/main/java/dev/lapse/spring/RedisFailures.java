package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;

import dev.lapse.redis.engine.TooManyFailedWrites;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.support.PersistenceExceptionTranslator;

/** Decides what a failure of Redis means for one cache's callers. Thread-safe. */
final class RedisFailures {
    private static final long NANOS_BETWEEN_WARNINGS = TimeUnit.MINUTES.toNanos(1);

    private final Log log = LogFactory.getLog(LapseCacheManager.class);
    private final String cacheName;
    private final boolean fallsBack;
    private final PersistenceExceptionTranslator translator;
    private volatile long nextWarning = System.nanoTime();

    RedisFailures(String cacheName, boolean fallsBack, PersistenceExceptionTranslator translator) {
        this.cacheName = cacheName;
        this.fallsBack = fallsBack;
        this.translator = translator;
    }

    /**
     * Returns if the call can go on without Redis. Otherwise it throws, for a failure of Redis, the exception that
     * Spring's own Redis cache would, so that an application's error handler still recognises it.
     */
    void throwUnlessFallingBack(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (!(cause instanceof RedisException redis)) {
            throw failure instanceof RuntimeException unchecked ? unchecked : new CompletionException(failure);
        }
        if (!fallsBack || redis instanceof RedisCommandInterruptedException || redis instanceof TooManyFailedWrites) {
            throw requireNonNullElse(translator.translateExceptionIfPossible(redis), redis);
        }
        warn(redis);
    }

    /** Logs at most once a minute. */
    private void warn(Throwable failure) {
        long now = System.nanoTime();
        if (now - nextWarning >= 0) {
            nextWarning = now + NANOS_BETWEEN_WARNINGS;
            log.warn(
                    "The cache '" + cacheName + "' could not use Redis. Its methods run without it, and the keys that"
                            + " they change are removed from Redis when it is back.",
                    failure);
        }
    }
}
