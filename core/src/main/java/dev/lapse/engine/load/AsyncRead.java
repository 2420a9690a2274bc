package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** One caller's asynchronous wait for a key's load, which ends by completing the caller's future. Any thread. */
final class AsyncRead<K, V> extends Awaited.Waiter {
    final CallerFuture<V> caller = new CallerFuture<>();

    private final Loads<K, V> loads;
    private final Store<K, V> store;
    private final K key;
    private final Source<K, V> source;

    /** Runs a blocking loader. May be null for a loader that returns a stage. */
    private final @Nullable Executor executor;

    /** True if the key is to be loaded even if it has a value. */
    private final boolean isForced;

    private volatile @Nullable LoadRequest<K, V> request;

    /** True while a forced read waits for a load that began before it. Its answer must come from a later load. */
    private volatile boolean awaitsEarlierLoad;

    /** True if this read must start that later load, even if its caller has given up. */
    private volatile boolean owesFollowUp;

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
        start(null);
    }

    /** Takes the earlier load that a forced read has waited for, if any. */
    private void start(@Nullable Load<K, V> earlier) {
        LoadRequest<K, V> own = null;
        try {
            while (earlier != null || !caller.future.isDone()) {
                own = new LoadRequest<>(store, key, isForced ? store.reader.snapshot(key, Reader.Mode.PEEK) : null);
                if ((earlier != null && own.tryFollow(earlier)) || (isForced ? own.tryBeginForced() : own.tryBegin())) {
                    if (earlier != null) {
                        earlier.followUp = own.load;
                    }
                    runOrWait(own, earlier != null);
                    return;
                }
                V value = isForced ? null : store.reader.get(key, Reader.Mode.USE);
                if (value != null) {
                    caller.future.complete(value);
                }
            }
        } catch (Throwable error) {
            caller.fail(error);
            if (own != null) {
                own.abandon(error);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Giving up cannot fail.
    private void runOrWait(LoadRequest<K, V> own, boolean isFollowUp) {
        if (own.hasResult()) {
            caller.future.complete(requireNonNull(own.result()).get(store.time));
            return;
        }
        Load<K, V> load = own.load;
        LoaderCall<K, V> queued = load.queued;
        if (!own.isAttempt && !CallContext.isInCallersListener()) {
            own.checkNotOwnLoad();
        }
        awaitsEarlierLoad = isForced && !isFollowUp && (load.hasStarted || load.placeholder.hasDisplaced());
        owesFollowUp = awaitsEarlierLoad && (own.isAttempt || load.askForFollowUp());
        if (awaitsEarlierLoad && !owesFollowUp && load.isOverdueAndCrowded()) {
            // A timer drops these futures without cancelling them.
            caller.fail(new RejectedExecutionException("too many refreshes wait for a load that hangs"));
        }
        if (request == null) {
            caller.future.whenComplete((value, failure) -> giveUp());
        }
        request = own;
        own.starter = own.isAttempt ? this : null;
        if (own.isAttempt) {
            LoaderCall<K, V> call = new LoaderCall<>(loads, source, List.of(own));
            // One follow-up after another would keep this thread from the earlier load's callers for ever.
            call.forbiddenThread = isFollowUp ? Thread.currentThread() : null;
            call.submit(executor);
            call.forbiddenThread = null;
        } else if (queued != null && LimitedExecutor.isSharedLoader()) {
            // This loader may wait for the future, and so may those on all the other threads.
            queued.run();
        }
        // Waiting begins last, so that a load that has ended by now completes the future before this call returns.
        load.whenDone(this);
        if (own.isOver()) {
            load.wake(this);
        } else if (caller.future.isDone()) {
            giveUp();
        }
    }

    /** The caller leaves the load's list, so that a load that hangs collects no callers. */
    private void giveUp() {
        LoadRequest<K, V> own = request;
        if (own != null && !owesFollowUp && !own.load.isDone()) {
            own.load.remove(this);
            own.giveUp();
        }
    }

    @Override
    protected void onDone() {
        try {
            LoadRequest<K, V> own = requireNonNull(request);
            LoadResult<V> result = own.result();
            boolean isOwnResult = own.isStored || (own.hasResult() && result != null && result.failure() != null);
            if (awaitsEarlierLoad && own.load.isDone() && !isOwnResult) {
                startAgain(own.load);
            } else if (result != null) {
                caller.future.complete(result.get(store.time));
            } else {
                startAgain(null);
            }
        } catch (Throwable failure) {
            caller.fail(failure);
        }
    }

    /** This runs on the thread that ended the load. An interrupt of that thread was not meant for this caller. */
    private void startAgain(@Nullable Load<K, V> earlier) {
        boolean interrupted = Thread.interrupted();
        try {
            start(earlier);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
