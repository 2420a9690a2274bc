package dev.lapse.redis.engine;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.internal.ExceptionFactory;
import java.security.cert.CertificateException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns what Lettuce reports into the exceptions that callers get, and tells their kinds apart. Stateless. */
final class Failures {
    /** The errors of a server that may serve the same command later. */
    private static final Pattern OUTAGE = Pattern.compile(
            "^(BUSY|CLUSTERDOWN|LOADING|MASTERDOWN|MISCONF|NOREPLICAS|OOM|READONLY|TRYAGAIN|MOVED|ASK) ");

    /** What Redis 6.2 puts before the error of a command in a script. */
    private static final Pattern SCRIPT_WRAPPER = Pattern.compile("^ERR Error running script .*?: -?(?=[A-Z]{3,} )");

    private Failures() {}

    /** Returns what a stage failed with, without the wrapper that a dependent stage adds. */
    static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    /** Returns a new exception, of Lettuce's own subclass if the server sent an error. */
    static RuntimeException translate(Throwable failure) {
        Throwable cause = unwrap(failure);
        if (cause instanceof RedisCommandExecutionException) {
            return ExceptionFactory.createExecutionException(serverError(cause), cause);
        }
        if (cause instanceof RedisCommandTimeoutException) {
            return new RedisCommandTimeoutException("Redis did not answer: " + cause.getMessage());
        }
        return cause instanceof CancellationException
                ? new RedisConnectionException("The connection to Redis was lost before it answered", cause)
                : new RedisConnectionException("Redis is not available: " + describe(cause), cause);
    }

    /**
     * Includes the causes' messages, because Lettuce reports a wrong password only as the cause of "Unable to connect".
     */
    static String describe(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure.getMessage() + (cause == null ? "" : ": " + describe(cause));
    }

    /** Returns the error that the server sent, or an empty string for any other failure. */
    static String serverError(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof RedisCommandExecutionException) {
                return SCRIPT_WRAPPER
                        .matcher(String.valueOf(cause.getMessage()))
                        .replaceFirst("");
            }
        }
        return "";
    }

    /** Tells whether the server sent an error with the given code. */
    static boolean isError(Throwable failure, String code) {
        return serverError(failure).startsWith(code + " ");
    }

    /** Tells whether a server is down, slow or in a passing state, rather than refusing this very command. */
    static boolean isOutage(Throwable failure) {
        Throwable cause = unwrap(failure);
        return cause instanceof RedisConnectionException
                || cause instanceof RedisCommandTimeoutException
                || OUTAGE.matcher(serverError(cause)).find();
    }

    /**
     * Tells whether a server was reached and refused the client, as for a wrong password, so that waiting cannot help.
     */
    static boolean isMisconfiguration(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            // A certificate that is not trusted, or a client that has no URI.
            if (cause instanceof CertificateException
                    || (cause instanceof IllegalStateException
                            && String.valueOf(cause.getMessage()).contains("RedisURI"))) {
                return true;
            }
        }
        return describe(failure).matches("(?s).*(NOAUTH|WRONGPASS|NOPERM|NOPROTO|ERR (?!max number of clients)).*");
    }

    /** Tells whether a failure comes from an interrupt, which concerns only the caller that was interrupted. */
    static boolean isInterrupt(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof InterruptedException) {
                return true;
            }
        }
        return Thread.currentThread().isInterrupted();
    }

    /** A loader or codec in another JVM language can throw a checked exception. */
    @SuppressWarnings("unchecked")
    static <T extends Throwable> Error throwUnchanged(Throwable failure) throws T {
        throw (T) failure;
    }

    /** Waits for a step of opening a connection. */
    static <T> T await(Future<T> future, long nanos) {
        try {
            return future.get(nanos, TimeUnit.NANOSECONDS);
        } catch (TimeoutException timeout) {
            throw timedOut(nanos, null);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new RedisCommandInterruptedException(interrupt);
        } catch (CancellationException closed) {
            throw translate(closed);
        } catch (ExecutionException failed) {
            throw translate(failed.getCause() == null ? failed : failed.getCause());
        }
    }

    /** The cause is why the server could not be reached, if that is known. */
    static RedisCommandTimeoutException timedOut(long nanos, @Nullable Throwable cause) {
        RedisCommandTimeoutException timeout = new RedisCommandTimeoutException("Redis did not answer within "
                + TimeUnit.NANOSECONDS.toMillis(nanos) + " ms" + (cause == null ? "" : ": " + describe(cause)));
        if (cause != null) {
            timeout.addSuppressed(cause);
        }
        return timeout;
    }
}
