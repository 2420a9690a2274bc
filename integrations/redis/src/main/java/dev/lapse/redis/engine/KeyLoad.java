package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;

import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one key through a load: {@link #prepare} before the loader, and {@link #finish} or {@link #abandon} after it.
 * The steps run one after another, on any threads, and none blocks.
 */
final class KeyLoad<K, V> {
    enum State {
        UNDECIDED,
        /** The server had an answer, so the loader is not needed. */
        FOUND,
        /** Another instance is loading the key. */
        WAITING,
        CLAIMED,
        /** The load has no claim, as when the server is down, so the loader's result is returned and not stored. */
        UNCLAIMED
    }

    /**
     * What a load gives to its callers.
     *
     * @param value the value for the caller whose load it is
     * @param values gives the value for any other caller
     * @param validUntil a caller that arrived at or after this time on {@link LocalCopy#CLOCK} must not be given it
     * @param missed true if the server had no value at first
     */
    record Result<V>(@Nullable V value, Supplier<@Nullable V> values, long validUntil, boolean missed) {
        static <V> Result<V> of(LocalCopy<V> copy, boolean missed) {
            return new Result<>(copy.value(), copy::value, copy.deadline, missed);
        }

        Result<V> forAnotherCaller() {
            return new Result<>(values.get(), values, validUntil, missed);
        }

        Result<V> stale() {
            return new Result<>(value, values, Long.MIN_VALUE, missed);
        }
    }

    final K key;
    private final byte[] name;
    private final byte[] token = Pipeline.ascii(UUID.randomUUID());
    private final Loads<K, V> loads;
    private final Keyspace keyspace;
    private final Executor executor;
    private volatile State state = State.UNDECIDED;
    private volatile boolean holdsLock;

    /** What the server had when it was last read. */
    private volatile @Nullable LocalCopy<V> seen;

    KeyLoad(Loads<K, V> loads, K key, Executor executor) {
        this.loads = loads;
        this.key = key;
        this.executor = executor;
        keyspace = loads.keyspace;
        name = loads.encoding.nameOf(key);
    }

    State state() {
        return state;
    }

    boolean needsLoader() {
        return state == State.CLAIMED || state == State.UNCLAIMED;
    }

    /** Decides the state, from a read of the key. */
    CompletableFuture<State> prepare(CompletableFuture<LocalCopy<V>> read, boolean mayStore, boolean mayWait) {
        return read.thenCompose(copy -> {
                    if (copy instanceof LocalCopy.Bypassed || !(mayStore || copy.answersALoad())) {
                        return CompletableFuture.completedFuture(State.UNCLAIMED);
                    }
                    return copy.answersALoad() || !mayWait ? claimUnlessFound(copy) : lockOrWait();
                })
                .exceptionallyCompose(failure -> loads.fallsBackAfter(failure)
                        ? CompletableFuture.completedFuture(State.UNCLAIMED)
                        : CompletableFuture.failedFuture(failure))
                .thenApply(decided -> state = decided);
    }

    /** Reads again under the lock, because its last holder may have stored the value just now. */
    private CompletableFuture<State> lockOrWait() {
        return keyspace.tryLock(name, token, loads.loadOnceMillis).thenCompose(locked -> {
            holdsLock = locked;
            return locked
                    ? loads.copies.readDirectly(key, executor).thenCompose(this::claimUnlessFound)
                    : CompletableFuture.completedFuture(State.WAITING);
        });
    }

    private CompletableFuture<State> claimUnlessFound(LocalCopy<V> copy) {
        seen = copy;
        return copy.answersALoad()
                ? CompletableFuture.completedFuture(State.FOUND)
                : keyspace.claim(name, token).thenApply(claimed -> claimed ? State.CLAIMED : State.UNCLAIMED);
    }

    /** Takes the loader's value, if it was asked, and stores it. It runs the user's codec, and may throw. */
    CompletableFuture<Result<V>> finish(@Nullable V loaded) {
        if (state == State.FOUND) {
            LocalCopy<V> found = requireNonNull(seen);
            Result<V> result = Result.of(found, !found.hasValue());
            return unlock().thenApply(done -> result);
        }
        long now = LocalCopy.CLOCK.millis();
        long ttl = loaded == null ? 0 : loads.lifetimes.ttl(key, loaded, loads.lifetimes.defaultTtl);
        if (loaded == null || ttl == 0) {
            return finish(new Result<>(null, () -> null, Lifetimes.NEVER, true), this::releaseAndRememberAbsence);
        }
        byte[] bytes = loads.encoding.encode(loaded);
        byte[] unusable = seen instanceof LocalCopy.Unusable<V> old ? old.stored : null;
        Supplier<@Nullable V> values =
                loads.encoding.isShareable.test(loaded) ? () -> loaded : () -> loads.encoding.decode(bytes);
        return finish(
                new Result<>(loaded, values, Lifetimes.end(now, ttl), true),
                () -> keyspace.store(name, token, bytes, ttl, unusable)
                        .whenComplete((stored, failure) -> loads.copies.invalidate(key)));
    }

    /** The second argument uses up the claim, and tells whether that still held. */
    private CompletableFuture<Result<V>> finish(Result<V> own, Supplier<CompletableFuture<Boolean>> useClaim) {
        if (state == State.UNCLAIMED) {
            return unlock().thenApply(done -> own);
        }
        return useClaim.get()
                .thenCompose(wasHeld -> wasHeld ? CompletableFuture.completedFuture(own) : newerOr(own.stale()))
                .exceptionally(failure -> {
                    loads.notStored.log(Failures.unwrap(failure));
                    return own.stale();
                })
                .thenCompose(result -> unlock().thenApply(done -> result));
    }

    /** A removal before the release takes the claim, and a removal after it invalidates the copy that is marked. */
    private CompletableFuture<Boolean> releaseAndRememberAbsence() {
        if (!loads.remembersAbsence) {
            return keyspace.release(name, token);
        }
        return loads.copies
                .fetch(key, executor)
                .thenCompose(copy -> keyspace.release(name, token).thenApply(wasHeld -> {
                    if (wasHeld && !copy.hasValue()) {
                        loads.copies.markAbsentFromSource(key, copy);
                    }
                    return wasHeld;
                }));
    }

    /** Reads directly: a shared fetch may have begun before the write that invalidated this load. */
    private CompletableFuture<Result<V>> newerOr(Result<V> stale) {
        loads.copies.invalidate(key);
        return loads.copies
                .readDirectly(key, executor)
                .thenApply(newer -> newer.hasValue() ? Result.of(newer, true) : stale);
    }

    /** Gives up the claim and the lock after a failure. The future never fails, as both expire by themselves. */
    CompletableFuture<?> abandon() {
        return state == State.CLAIMED
                ? keyspace.release(name, token).exceptionally(failure -> false).thenCompose(released -> unlock())
                : unlock();
    }

    /** Returns true if this load still held the lock. */
    private CompletableFuture<Boolean> unlock() {
        return holdsLock
                ? keyspace.unlock(name, token).exceptionally(failure -> false)
                : CompletableFuture.completedFuture(false);
    }
}
