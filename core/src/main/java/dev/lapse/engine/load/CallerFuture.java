package dev.lapse.engine.load;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * The future that an asynchronous call returns, which can fail even when the heap is full. A future allocates to record
 * its own exception, but not to take over the outcome of a stage that has already failed. Any thread.
 */
final class CallerFuture<V> {
    private static final CompletableFuture<?> OUT_OF_MEMORY = CompletableFuture.failedFuture(new NoMemory());

    /** Completing this with a stage gives {@link #future} that stage's outcome. */
    private final CompletableFuture<CompletableFuture<@Nullable V>> relay = new CompletableFuture<>();

    final CompletableFuture<@Nullable V> future = relay.thenCompose(stage -> stage);

    /** Neither this nor its cause has a stack trace, which would keep the classes of the first caller in memory. */
    private static final class NoMemory extends CompletionException {
        private static final long serialVersionUID = 1;

        NoMemory() {
            super(new OutOfMemoryError("the heap was full when the load ended") {
                private static final long serialVersionUID = 1;

                @Override
                public synchronized Throwable fillInStackTrace() {
                    return this;
                }
            });
        }

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }

    /**
     * Unwraps a checked exception, which only a blocking call has to wrap. Does not throw for a lack of memory of its
     * own, so that the load's other callers still get their turn.
     */
    @SuppressWarnings("unchecked") // A failed stage has no value.
    void fail(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
        try {
            future.completeExceptionally(cause == null || cause instanceof RuntimeException ? failure : cause);
        } catch (OutOfMemoryError noMemory) {
            relay.complete((CompletableFuture<@Nullable V>) OUT_OF_MEMORY);
        }
    }
}
