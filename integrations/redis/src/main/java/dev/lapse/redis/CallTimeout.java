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

/**
 * The client's timeout, applied to one request as a whole. Waiting for another caller, a connection, a reply and a
 * redirection all count against the same timeout, which starts when this object is created.
 */
final class CallTimeout {
    private final long start = System.nanoTime();
    private final long nanos;

    CallTimeout(long nanos) {
        this.nanos = nanos;
    }

    /**
     * Waits for the remaining time. A failure is thrown as a new exception, so that it has the caller's stack trace.
     */
    <T> T await(Future<T> future) {
        try {
            return future.get(nanos - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
        } catch (TimeoutException timeout) {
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

    /**
     * Includes the causes' messages, because Lettuce reports a wrong password only as the cause of "Unable to connect".
     */
    private static String describe(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure.getMessage() + (cause == null ? "" : ": " + describe(cause));
    }

    private RedisCommandTimeoutException timedOut() {
        return new RedisCommandTimeoutException(
                "Redis did not answer within " + TimeUnit.NANOSECONDS.toMillis(nanos) + " ms");
    }
}
