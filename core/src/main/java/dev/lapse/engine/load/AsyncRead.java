package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One caller's asynchronous wait for a key's load, which ends by completing the caller's future. Any thread. */
final class AsyncRead<K, V> extends Awaited.Waiter {
    final CallerFuture<V> caller = new CallerFuture<>();

    private final Loads<K, V> loads;
    private final Store<K, V> store;
    private final K key;
    private final Source<K, V> source;

    /** Runs a blocking loader. Null for a loader that returns a stage, which is called at once. */
    private final @Nullable Executor executor;

    /** True if the key is to be loaded even if it has a value. */
    private final boolean isForced;

    private volatile @Nullable LoadRequest<K, V> request;

    AsyncRead(Loads<K, V> loads, K key, Source<K, V> source, @Nullable Executor executor, boolean isForced) {
        this.loads = loads;
        this.store = loads.store;
        this.key = key;
        this.source = source;
        this.executor = executor;
        this.isForced = isForced;
    }

    /** Counts the read, and completes it with an answer or, if there is none, loads the key. */
    void completeOrLoad(@Nullable LoadResult<V> answer) {
        V value = store.recordRead(key, answer == null ? null : answer.get(store.time));
        if (answer != null) {
            caller.future.complete(value);
        } else {
            start();
        }
    }

    /** Starts or joins the key's load. */
    void start() {
        LoadRequest<K, V> own = null;
        try {
            while (!caller.future.isDone()) {
                own = new LoadRequest<>(store, key, isForced ? store.reader.snapshot(key, Reader.Mode.PEEK) : null);
                if (isForced ? own.tryBeginForced() : own.tryBegin()) {
                    runOrWait(own);
                    return;
                }
                V value = isForced ? null : store.reader.get(key, Reader.Mode.USE);
                if (value != null) {
                    caller.future.complete(value);
                }
            }
        } catch (Throwable error) {
            fail(error);
            if (own != null) {
                own.abandon(error);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Giving up cannot fail.
    private void runOrWait(LoadRequest<K, V> own) {
        if (own.hasResult()) {
            caller.future.complete(null);
            return;
        }
        Load<K, V> load = own.load;
        LoaderCall<K, V> queued = load.queued;
        if (!own.isAttempt && !CallContext.isInCallersListener()) {
            own.checkNotOwnLoad();
        }
        if (request == null) {
            caller.future.whenComplete((value, failure) -> giveUp());
        }
        request = own;
        own.starter = own.isAttempt ? this : null;
        if (own.isAttempt && executor == null) {
            new LoaderCall<>(loads, source, List.of(own)).runHere();
        } else if (own.isAttempt) {
            new LoaderCall<>(loads, source, List.of(own)).submit(requireNonNull(executor));
        } else if (queued != null && LimitedExecutor.isSharedLoader()) {
            // This loader may wait for the future, and so may those on all the other threads.
            queued.run();
        }
        // Waiting begins last, so that a load that has ended by now completes the future before this call returns.
        load.whenDone(this);
        if (own.hasResult() || caller.future.isDone()) {
            load.wake(this);
        }
    }

    /** The load goes on, as it belongs to its key. The caller leaves, so that a load that hangs collects no callers. */
    private void giveUp() {
        LoadRequest<K, V> own = request;
        if (own != null && own.load.remove(this)) {
            own.load.isUnattended = true;
        }
    }

    @Override
    protected void onDone() {
        try {
            LoadResult<V> result = requireNonNull(request).result();
            if (result != null) {
                caller.future.complete(result.get(store.time));
            } else {
                startAgain();
            }
        } catch (Throwable failure) {
            fail(failure);
        }
    }

    /** This runs on the thread that ended the load. An interrupt of that thread was not meant for this caller. */
    private void startAgain() {
        boolean interrupted = Thread.interrupted();
        try {
            start();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A future can carry a checked exception, which a blocking call has to wrap. */
    void fail(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
        caller.fail(cause == null || cause instanceof RuntimeException ? failure : cause);
    }
}
