package dev.lapse.redis;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** The client's timeout, spread over all the waits of one request: for another caller, a connection, an answer and a redirection. */
final class Patience {
    private final long start = System.nanoTime();
    private final long nanos;

    Patience(long nanos) {
        this.nanos = nanos;
    }

    /** Each exception is new, so that it has the caller's stack. */
    <T> T await(Future<T> future) {
        try {
            return future.get(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
            throw timedOut();
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new RedisCommandInterruptedException(interrupt);
        } catch (CancellationException closed) {
            throw new RedisConnectionException("The connection to Redis was lost before it answered", closed);
        } catch (ExecutionException failed) {
            Throwable cause = failed.getCause() == null ? failed : failed.getCause();
            if (cause instanceof RedisCommandTimeoutException) {
                throw timedOut();
            }
            throw cause instanceof RedisCommandExecutionException
                    ? new RedisCommandExecutionException(cause.getMessage(), cause)
                    : new RedisConnectionException("Redis is not available: " + describe(cause), cause);
        }
    }

    /** Lettuce leaves a wrong password to the cause of "Unable to connect". */
    private static String describe(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure.getMessage() + (cause == null ? "" : ": " + describe(cause));
    }

    private RedisCommandTimeoutException timedOut() {
        return new RedisCommandTimeoutException(
                "Redis did not answer within " + TimeUnit.NANOSECONDS.toMillis(nanos) + " ms");
    }
}
