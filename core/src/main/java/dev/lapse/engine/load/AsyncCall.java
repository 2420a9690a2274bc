package dev.lapse.engine.load;

import dev.lapse.engine.base.Time;
import java.util.concurrent.CompletionException;

/** One caller's asynchronous wait for one load, which ends by completing the caller's future. Any thread. */
final class AsyncCall<K, V> extends Callback<K, V> {
    private final LoadRegistry<K, V> registry;
    private final Time time;
    private final Starter<K, V> starter;
    private final Load<K, V> own;
    private final CallerFuture<V> caller;

    /** The caller's own load, or the one that it has joined. */
    private Load<K, V> load;

    private boolean joinedAfterFilter;

    interface Starter<K, V> {
        /** Returns the key's running load. If it had none, this registers and starts the given load. */
        Load<K, V> joinOrStart(Load<K, V> own);
    }

    AsyncCall(LoadRegistry<K, V> registry, Time time, K key, Starter<K, V> starter, CallerFuture<V> caller) {
        this.registry = registry;
        this.time = time;
        this.starter = starter;
        this.caller = caller;
        own = registry.newLoad(key, registry.newTimeout());
        load = own;
    }

    /** Joins or starts the key's load. */
    @SuppressWarnings("FutureReturnValueIgnored") // Giving up cannot fail.
    void start() {
        try {
            load = starter.joinOrStart(own);
            joinedAfterFilter = load != own && load.filters != null;
            if (load != own && !load.isDone()) {
                load.checkNotOwn();
            }
            load.addCallback(this);
            if (!caller.future.isDone() || caller.future.isCancelled()) {
                registry.watchTimeout(load);
                caller.future.whenComplete((value, failure) -> giveUp());
            }
        } catch (Throwable failure) {
            own.error = failure;
            // Another thread may be storing the value by now, so the lease on it is left to that thread.
            own.runCallbacks();
            fail(failure);
        }
    }

    /** A future that times out does not count as cancelled. Otherwise a slow key would never be stored. */
    private void giveUp() {
        load.removeCallback(this);
        if (caller.future.isCancelled() && !load.isDone()) {
            registry.leave(load);
        }
    }

    @Override
    void onDone() {
        try {
            LoadResult<V> result = load.outcome(joinedAfterFilter);
            if (load == own || !result.abandoned()) {
                caller.future.complete(result.get(time));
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
            new AsyncCall<>(registry, time, own.key, starter, caller).start();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A future can carry a checked exception, which a blocking call has to wrap. */
    private void fail(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
        caller.fail(cause == null || cause instanceof RuntimeException ? failure : cause);
    }
}
