package dev.lapse.engine.load;

import dev.lapse.engine.base.Time;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** One caller's asynchronous wait for one load, which ends by completing the caller's future. Any thread. */
final class AsyncCall<K, V> extends Callback<K, V> {
    /** Enough for the record in which a future keeps its exception. */
    private static final int RESERVE_BYTES = 64;

    private final LoadRegistry<K, V> registry;
    private final Time time;
    private final Starter<K, V> starter;
    private final Load<K, V> own;
    private final CompletableFuture<@Nullable V> future;

    /** The caller's own load, or the one that it has joined. */
    private Load<K, V> load;

    /** Dropped just before the future fails, so that it can fail even when the heap is full. */
    @SuppressWarnings("UnusedVariable")
    private byte @Nullable [] reserve = new byte[RESERVE_BYTES];

    interface Starter<K, V> {
        /** Returns the key's running load. If it had none, this registers and starts the given load. */
        Load<K, V> joinOrStart(Load<K, V> own);
    }

    AsyncCall(
            LoadRegistry<K, V> registry,
            Time time,
            K key,
            Starter<K, V> starter,
            CompletableFuture<@Nullable V> future) {
        this.registry = registry;
        this.time = time;
        this.starter = starter;
        this.future = future;
        own = registry.newLoad(key, registry.newTimeout());
        load = own;
    }

    /** Joins or starts the key's load. */
    @SuppressWarnings("FutureReturnValueIgnored") // Giving up cannot fail.
    void start() {
        try {
            load = starter.joinOrStart(own);
            if (load != own && !load.isDone()) {
                load.checkNotOwn();
            }
            load.addCallback(this);
            if (!future.isDone() || future.isCancelled()) {
                registry.watchTimeout(load);
                future.whenComplete((value, failure) -> giveUp());
            }
        } catch (Throwable failure) {
            own.error = failure;
            own.afterCompletion();
            fail(failure);
        }
    }

    /** A future that times out does not count as cancelled. Otherwise a slow key would never be stored. */
    private void giveUp() {
        load.removeCallback(this);
        if (future.isCancelled() && !load.isDone()) {
            registry.leave(load);
        }
    }

    @Override
    void onDone() {
        try {
            LoadResult<V> result = load.outcome();
            if (load == own || !result.abandoned()) {
                future.complete(result.get(time));
            } else {
                startAgain();
            }
        } catch (Throwable failure) {
            fail(failure);
        }
    }

    /** This runs on the thread that abandoned the load. That thread's interrupt was not meant for this caller. */
    private void startAgain() {
        boolean interrupted = Thread.interrupted();
        try {
            new AsyncCall<>(registry, time, own.key, starter, future).start();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A future can carry a checked exception, which a blocking call has to wrap. */
    private void fail(Throwable failure) {
        reserve = null;
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
        try {
            future.completeExceptionally(cause == null || cause instanceof RuntimeException ? failure : cause);
        } catch (OutOfMemoryError noMemory) {
            // The load's other callers must still get their turn.
        }
    }
}
