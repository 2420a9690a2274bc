package dev.lapse.engine.load;

import dev.lapse.RemovalCause;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Warnings;
import dev.lapse.engine.store.Placeholder;
import dev.lapse.engine.store.ReleaseTable;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.ValueLease;
import dev.lapse.engine.store.Write;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The steps that every kind of load of one cache shares, before and after its loader. Any thread that holds no lock.
 */
final class Loads<K, V> {
    static {
        // A load that runs out of stack or memory needs this to end, and could not then load the class.
        LoadResult.retry();
    }

    final Store<K, V> store;

    /** The {@code loadTimeout}, or {@link Waits#NO_TIMEOUT}. */
    final long timeoutNanos;

    /** Runs the callbacks of loads that have timed out or been dropped. The loaders' executor may be the one that hangs. */
    final Executor callbacks;

    /** Runs the blocking loaders that must not run on the calling thread, if the user's executor would do so. */
    final Executor otherThreads = new LimitedExecutor(null, Integer.MAX_VALUE, false);

    Loads(Settings<K, V> settings, Store<K, V> store) {
        this.store = store;
        timeoutNanos =
                settings.loadTimeout == null ? Waits.NO_TIMEOUT : TimeUnit.NANOSECONDS.convert(settings.loadTimeout);
        callbacks = new LimitedExecutor(null, Integer.MAX_VALUE, false);
    }

    /**
     * Returns once the key's old values that have no lease have been released. A load does this before it claims the
     * key, so that a releaser that loads the key does not wait for it, and again right before its loader.
     */
    void finishReleases(K key) {
        ReleaseTable<K, V> releases = store.releasesOf(key);
        if (releases != null && !releases.finishReleases(key, timeoutNanos)) {
            throw timeoutException();
        }
    }

    long nanoTimeForStats() {
        return store.stats == null ? 0 : System.nanoTime();
    }

    CompletionException timeoutException() {
        return new CompletionException(
                new TimeoutException("the load took longer than its loadTimeout of " + Duration.ofNanos(timeoutNanos)));
    }

    /**
     * Blocks until the load that a caller has joined is done. Returns null if the caller must start again, unless this
     * has instead {@linkplain LoadRequest#goAlone made the request an attempt}, because waiting could hang.
     */
    @Nullable
    LoadResult<V> await(LoadRequest<K, V> request) {
        Load<K, V> load = request.load;
        LoaderCall<K, V> queued = load.queued;
        // All the executor's threads may be waiting for this thread, or be this thread.
        LoadResult<V> ranHere = queued == null ? null : queued.tryRunInstead(load);
        if (ranHere != null || request.hasResult() || load.isDone()) {
            return ranHere != null ? ranHere : request.result();
        }
        // The call that is running a listener may be the one to end the load, even an asynchronous load.
        boolean mayGoAlone = CallContext.isInCallersListener();
        if (!mayGoAlone) {
            request.checkNotOwnLoad();
        }
        try {
            boolean hasOwner = load.owner() != null || queued != null;
            if ((hasOwner || !mayGoAlone) && Waits.await(load, mayGoAlone, Waits.NO_TIMEOUT) == Waits.Outcome.DONE) {
                return request.result();
            }
        } catch (InterruptedException interrupt) {
            request.giveUp();
            throw Waits.interrupted("another caller's load", interrupt);
        }
        if (!mayGoAlone) {
            throw deadlock();
        }
        request.goAlone();
        return null;
    }

    /** Returns the result of a blocking caller's own attempt, once it has one, or null if the caller must start again. */
    @Nullable
    LoadResult<V> awaitOwn(LoadRequest<K, V> attempt) {
        if (attempt.blockedStarter == null) {
            return attempt.ownResult();
        }
        try {
            if (Waits.await(attempt.load, attempt::isOver, false, Waits.NO_TIMEOUT) != Waits.Outcome.DONE) {
                throw deadlock();
            }
            return attempt.isOver() ? attempt.result() : null;
        } catch (InterruptedException interrupt) {
            attempt.giveUp();
            throw Waits.interrupted("a load", interrupt);
        }
    }

    private static IllegalStateException deadlock() {
        return new IllegalStateException("loaders on several threads each asked for a key that another of them"
                + " is loading, and would have waited for ever");
    }

    /** Stores what a loader has returned for a request, if that is still wanted, and returns the attempt's result. */
    LoadResult<V> store(LoadRequest<K, V> request, boolean inTime) {
        if (request.isStored) {
            return LoadResult.of(request.value, Deadlines.NEVER);
        }
        Placeholder<K, V> placeholder = request.load.placeholder;
        boolean isStale = false;
        try {
            takeOver(request);
            Write<K, V> write = request.write != null
                    ? request.write
                    : store.options.prepare(
                            Write.Kind.SET, request.key, request.value, store.options.defaultTtl, request.ownLease);
            LoadResult<V> result = LoadResult.of(request.value, write.ownExpiry());
            // The write is rejected if another filter comes after those that have been tested.
            for (int tested = request.knownFilters; inTime && !request.isStored; ) {
                Placeholder.Filter<K, V> newest = placeholder.filters();
                isStale = anyMatches(newest, tested, write);
                if (isStale) {
                    return new LoadResult<>(request.value, write.ownExpiry(), null, request.knownFilters);
                }
                tested = newest == null ? 0 : newest.number();
                request.isStored = store.claims.complete(placeholder, write, tested);
                if (placeholder.filterCount() == tested) {
                    break;
                }
            }
            return result;
        } catch (Throwable failure) {
            return LoadResult.failed(failure);
        } finally {
            if (!request.isStored) {
                discard(request, isStale || !inTime);
            }
        }
    }

    private void takeOver(LoadRequest<K, V> request) {
        V value = request.value;
        ReleaseTable<K, V> releases = store.releasesOf(request.key);
        if (value != null && releases != null) {
            // A refresh may return the old value. If that has left and been released since, the result is not stored.
            Snapshot<K, V> old = request.load.placeholder.refreshed;
            ValueLease<K, V> lease =
                    old != null && old.value() == value ? old.tryLease() : releases.takeOver(request.key, value);
            request.ownLease = lease;
            if (lease != null) {
                request.load.offer(lease.tracked);
            }
        }
    }

    /** Tests the filters with a number above the given one. A load that found its key absent matches every filter. */
    private boolean anyMatches(Placeholder.@Nullable Filter<K, V> newest, int tested, Write<K, V> write) {
        try {
            for (Placeholder.Filter<K, V> next = newest; next != null && next.number() > tested; next = next.older()) {
                if (write.value() == null || next.test().test(write)) {
                    return true;
                }
            }
            return false;
        } catch (RuntimeException failure) {
            // The removal that gave the filter has returned, so nobody could be thrown this.
            store.warnings().warn(Warnings.Kind.FILTER_THREW, failure);
            return true;
        }
    }

    /** A refresh may return the old value, which is still cached or has been notified already. */
    void discard(LoadRequest<K, V> request, boolean countsAsRemoved) {
        Placeholder<K, V> placeholder = request.load.placeholder;
        V value = request.value;
        RemovalCause beatenBy = placeholder.endedBy();
        try {
            if (value != null && (placeholder.refreshed == null || placeholder.refreshed.value() != value)) {
                store.discard(
                        request.key, value, beatenBy == null && countsAsRemoved ? RemovalCause.REMOVED : beatenBy);
            }
        } catch (RuntimeException keyFailed) {
            store.removals.warnings.postKeyFailure(keyFailed);
        }
    }
}
