package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Warnings;
import dev.lapse.engine.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One call to a loader, for the attempts of one or more keys. It has their values stored, and ends the attempts
 * whatever happens: a value, a failure, the time limit, or an error in the cache's own code. Any thread that holds no
 * lock.
 */
final class LoaderCall<K, V> implements LimitedExecutor.Droppable {
    /** A chain of causes may be circular. */
    private static final int MAX_CAUSES = 32;

    private final Loads<K, V> loads;
    private final Store<K, V> store;
    private final Source<K, V> source;
    private final List<LoadRequest<K, V>> requests;
    private final Runnable callbacks = this::runCallbacks;
    private long startedNanos;

    /** What is to be logged, because there may be no caller to throw it to. */
    private @Nullable Throwable unlogged;

    /** The cache's own executor, if that is to run the call. */
    private @Nullable LimitedExecutor queue;

    /** A thread that must pass the call on if the executor has it run the call. Only that thread sets this. */
    @Nullable
    Thread forbiddenThread;

    /** Null without a time limit. */
    private @Nullable Future<?> timer;

    @GuardedBy("this")
    private boolean isTaken;

    /** Null until either the loader returns or the time limit passes, and then true for the first of these. */
    @GuardedBy("this")
    private @Nullable Boolean isInTime;

    LoaderCall(Loads<K, V> loads, Source<K, V> source, List<LoadRequest<K, V>> requests) {
        this.loads = loads;
        this.store = loads.store;
        this.source = source;
        this.requests = requests;
    }

    /** Calls the loader on this thread, for a caller that then blocks in {@link Loads#awaitOwn}. */
    void runHere() {
        if (source.isAsync()) {
            requests.forEach(request -> request.blockedStarter = Thread.currentThread());
        }
        startTimer();
        call(requests);
    }

    /**
     * Calls a loader that returns a stage on this thread, and has an executor call any other. If the executor refuses,
     * the attempts fail with what it threw.
     */
    void submit(@Nullable Executor executor) {
        if (source.isAsync()) {
            startTimer();
            call(requests);
            return;
        }
        try {
            queue = executor instanceof LimitedExecutor limited ? limited : null;
            startTimer();
            for (LoadRequest<K, V> request : requests) {
                request.call = this;
                request.load.queued = this;
            }
            requireNonNull(executor).execute(this);
        } catch (Throwable rejection) {
            if (tryTake()) {
                endAfterError(rejection);
                logIfNoCaller(rejection);
                afterEnd(null);
            }
        }
    }

    @Override
    public void run() {
        if (forbiddenThread == Thread.currentThread()) {
            loads.otherThreads.execute(this);
            return;
        }
        if (!tryTake()) {
            return;
        }
        try {
            // A load that nobody waits for is of no use once its result cannot be stored.
            List<LoadRequest<K, V>> wanted = new ArrayList<>(requests);
            wanted.removeIf(
                    request -> (isUnattended(request) || request.load.isDone()) && request.abandonIfInvalidated());
            if (!wanted.isEmpty()) {
                call(wanted);
                return;
            }
        } catch (Throwable error) {
            endAfterError(error);
        }
        afterEnd(null);
    }

    private boolean isUnattended(LoadRequest<K, V> request) {
        return (isRefresh() && request.starter == null) || request.load.isUnattended();
    }

    /** Follows the departure of the last caller of one of the call's loads. May be called under a segment's lock. */
    void onUnattended() {
        if (queue != null) {
            queue.preferToDrop(this);
        }
        if (timer != null
                && requests.stream().allMatch(request -> request.load.isDone() && request.load.isUnattended())) {
            timer.cancel(false);
        }
    }

    @Override
    public boolean mayGiveWay(long now) {
        return requests.stream().allMatch(request -> request.load.mayGiveWay(now));
    }

    @Override
    public void drop(RejectedExecutionException reason) {
        if (tryTake()) {
            endAfterError(reason);
            logIfNoCaller(reason);
            loads.callbacks.execute(callbacks);
        }
    }

    /**
     * Runs a call that is still waiting for a thread, for a blocking caller that would otherwise wait for one of its
     * loads. Returns that caller's result, or null if the call has been taken.
     */
    @Nullable
    LoadResult<V> tryRunInstead(Load<K, V> load) {
        if (!tryTake()) {
            return null;
        }
        // An interrupt of this thread is not meant for the starter, who now waits like any other caller.
        LoadRequest<K, V> own = null;
        for (int i = 0; i < requests.size(); i++) {
            requests.get(i).starter = null;
            own = requests.get(i).load == load ? requests.get(i) : own;
        }
        call(requests);
        return requireNonNull(own).ownResult();
    }

    private synchronized boolean tryTake() {
        for (int i = 0; i < requests.size() && !isTaken; i++) {
            if (requests.get(i).load.queued == this) {
                requests.get(i).load.queued = null;
            }
        }
        boolean wasFree = !isTaken && isInTime == null;
        isTaken = true;
        return wasFree;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action ends the attempt whatever happens.
    private void call(List<LoadRequest<K, V>> wanted) {
        CallContext context = null;
        CompletionStage<?> stage = null;
        try {
            context = CallContext.enterLoad(store.removals);
            startedNanos = loads.nanoTimeForStats();
            Throwable failure = null;
            try {
                for (LoadRequest<K, V> request : wanted) {
                    request.beforeLoader();
                    loads.finishReleases(request.key);
                }
                Object answer = source.call(wanted);
                if (source.isAsync()) {
                    stage = (CompletionStage<?>) requireNonNull(answer, "the loader returned no stage");
                } else {
                    source.deliver(wanted, answer);
                }
            } catch (Throwable thrown) {
                failure = thrown;
            }
            if (stage == null) {
                finish(wanted, failure, wasInterrupted(failure));
            }
        } catch (Throwable error) {
            endAfterError(error);
        }
        if (stage == null || context == null) {
            afterEnd(context);
            return;
        }
        context.exit();
        setThread(null);
        try {
            stage.whenComplete(this::onStageDone);
        } catch (Throwable error) {
            endAfterError(error);
            afterEnd(null);
        }
        store.removals.afterLoad(context);
    }

    /** Goes on from where {@link #call} would be once its loader has ended, in a context that the caller has entered. */
    void finishAfterLoader(CallContext context, @Nullable Throwable failure, long loaderNanos) {
        try {
            startedNanos = loads.nanoTimeForStats() - loaderNanos;
            finish(requests, failure, requests.get(0).value == null && wasInterrupted(failure));
        } catch (Throwable error) {
            endAfterError(error);
        }
        afterEnd(context);
    }

    private void onStageDone(@Nullable Object answer, @Nullable Throwable thrown) {
        CallContext context = null;
        try {
            context = CallContext.enterLoad(store.removals);
            setThread(Thread.currentThread());
            finish(requests, thrown == null ? deliver(answer) : failureOf(thrown), false);
        } catch (Throwable error) {
            endAfterError(error);
        }
        afterEnd(context);
    }

    private void setThread(@Nullable Thread thread) {
        for (int i = 0; i < requests.size(); i++) {
            requests.get(i).thread = thread;
        }
    }

    /** Returns what is wrong with a stage's answer, if anything. */
    private @Nullable Throwable deliver(@Nullable Object answer) {
        try {
            source.deliver(requests, answer);
            return null;
        } catch (RuntimeException badMap) {
            return badMap;
        }
    }

    private Throwable failureOf(Throwable thrown) {
        Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : null;
        return source.forBlockingCaller(cause == null ? thrown : cause);
    }

    /** Stores all the values before it ends any attempt, because a waiter may go on to ask for the other keys. */
    private void finish(List<LoadRequest<K, V>> wanted, @Nullable Throwable failure, boolean interrupted) {
        boolean inTime = loads.timeoutNanos == Waits.NO_TIMEOUT || decideInTime(true);
        long nanos = loads.nanoTimeForStats() - startedNanos;
        Throwable firstFailure = null;
        // An iterator could fail for lack of memory, and nothing would then release the loader's value.
        for (int i = 0; i < wanted.size(); i++) {
            LoadRequest<K, V> request = wanted.get(i);
            LoadResult<V> result;
            if (interrupted && (failure != null || request.value == null)) {
                result = LoadResult.failedAlone(failure);
            } else {
                result = failure == null ? loads.store(request, inTime) : LoadResult.failed(failure);
            }
            request.setOwnResult(result);
            firstFailure = firstFailure == null ? result.failure() : firstFailure;
        }
        if (inTime) {
            record(nanos, firstFailure);
            for (LoadRequest<K, V> request : wanted) {
                request.end(request.ownResult(), request.ownResult().isAnswer());
            }
        }
    }

    /** Allocates nothing. */
    private void endAfterError(Throwable error) {
        for (int i = 0; i < requests.size(); i++) {
            requests.get(i).fail(error);
        }
    }

    /** Runs what may call the user's code, now that all the attempts have ended, and leaves the load's context. */
    private void afterEnd(@Nullable CallContext context) {
        if (context == null) {
            runCallbacks();
            return;
        }
        try {
            context.runCallbacks(callbacks);
        } finally {
            context.exit();
            for (int i = 0; i < requests.size(); i++) {
                requests.get(i).closeOwnLease();
            }
            store.removals.afterLoad(context);
        }
    }

    private void runCallbacks() {
        Throwable failure = unlogged;
        unlogged = null;
        try {
            if (failure != null) {
                store.warnings().warn(isRefresh() ? Warnings.Kind.REFRESH_FAILED : Warnings.Kind.LOAD_FAILED, failure);
            }
        } finally {
            for (int i = 0; i < requests.size(); i++) {
                requests.get(i).afterEnd();
            }
        }
        if (timer != null) {
            timer.cancel(false);
        }
    }

    private void startTimer() {
        if (loads.timeoutNanos != Waits.NO_TIMEOUT) {
            requests.forEach(request -> request.call = this);
            timer = SharedThreads.schedule(this::timeOut, loads.timeoutNanos);
        }
    }

    /** For the timer's thread, which wakes the waiting threads itself. It may be run again if memory runs out. */
    private void timeOut() {
        if (!decideInTime(false)) {
            if (!requests.stream().allMatch(LoadRequest::hasResult)) {
                LoadResult<V> result = LoadResult.failed(loads.timeoutException());
                record(loads.timeoutNanos, result.failure());
                requests.forEach(request -> request.end(result, true));
            }
            if (queue != null) {
                queue.remove(this);
            }
            loads.callbacks.execute(callbacks);
        }
    }

    /** Every thread gets the answer of the first. */
    private synchronized boolean decideInTime(boolean inTime) {
        if (isInTime == null) {
            isInTime = inTime;
        }
        return isInTime;
    }

    private void record(long nanos, @Nullable Throwable failure) {
        if (failure instanceof CancellationException && isRefresh()) {
            return;
        }
        if (store.stats != null) {
            store.stats.recordLoad(nanos, failure != null);
        }
        logIfNoCaller(failure);
    }

    private void logIfNoCaller(@Nullable Throwable failure) {
        unlogged = failure != null && (isRefresh() || requests.get(0).load.isUnattended()) ? failure : null;
    }

    private boolean isRefresh() {
        return requests.get(0).load.placeholder.refreshed != null;
    }

    private static boolean wasInterrupted(@Nullable Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            if (cause instanceof InterruptedException) {
                return true;
            }
            cause = cause.getCause();
        }
        return Thread.currentThread().isInterrupted();
    }
}
