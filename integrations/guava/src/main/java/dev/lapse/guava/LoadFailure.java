package dev.lapse.guava;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheLoader.InvalidCacheLoadException;
import com.google.common.util.concurrent.ExecutionError;
import com.google.common.util.concurrent.UncheckedExecutionException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries what a loader threw through Lapse to each caller that shares the load, where it is wrapped as in Guava. */
@SuppressWarnings("serial") // It never reaches a caller.
final class LoadFailure extends RuntimeException {
    /** False if the loader's answer was invalid, which Guava reports without a wrapper. */
    private final boolean wasThrown;

    private LoadFailure(Throwable cause, boolean wasThrown) {
        super(cause.toString(), cause, false, false);
        this.wasThrown = wasThrown;
    }

    static LoadFailure thrown(Throwable failure) {
        if (failure instanceof InterruptedException) {
            Thread.currentThread().interrupt();
        }
        return new LoadFailure(failure, true);
    }

    /** Unlike {@link #thrown}, it leaves this thread alone, which need not be the one that has failed. */
    static LoadFailure ofFuture(Throwable failure) {
        return new LoadFailure(failure, true);
    }

    static LoadFailure invalid(String message) {
        return new LoadFailure(new InvalidCacheLoadException(message), false);
    }

    /** Returns the wrapper of a checked exception, and throws anything else. */
    ExecutionException toGuavas() {
        Throwable cause = requireNonNull(getCause());
        if (!wasThrown) {
            throw new InvalidCacheLoadException(cause.getMessage());
        }
        if (cause instanceof Error error) {
            throw new ExecutionError(error);
        }
        if (cause instanceof RuntimeException) {
            throw new UncheckedExecutionException(cause);
        }
        return new ExecutionException(cause);
    }

    /** Runs a call of Lapse's that may wait for another thread. Guava's waits go on after an interrupt, and keep the flag. */
    static <T extends @Nullable Object> T uninterruptibly(Supplier<T> call) {
        boolean wasInterrupted = false;
        try {
            while (true) {
                try {
                    return call.get();
                } catch (CompletionException failure) {
                    if (!(failure.getCause() instanceof InterruptedException && Thread.interrupted())) {
                        throw failure;
                    }
                    wasInterrupted = true;
                }
            }
        } finally {
            if (wasInterrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
