package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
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
        /** The server is down, so the loader's result is returned and not stored. */
        FALLING_BACK
    }

    /**
     * What a load gives to its callers.
     *
     * @param validUntil a caller that arrived at or after this time on {@link LocalCopy#CLOCK} must not be given it
     * @param missed true if the server had no value at first
     */
    record Result<V>(@Nullable V value, long validUntil, boolean missed) {}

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
        return state == State.CLAIMED || state == State.FALLING_BACK;
    }

    /** Decides the state, from a read of the key. */
    CompletableFuture<State> prepare(CompletableFuture<LocalCopy<V>> read, boolean mayWait) {
        return read.thenCompose(copy -> copy.answersALoad() || !mayWait ? claimUnlessFound(copy) : lockOrWait())
                .exceptionallyCompose(failure -> loads.fallsBackAfter(failure)
                        ? CompletableFuture.completedFuture(State.FALLING_BACK)
                        : CompletableFuture.failedFuture(failure))
                .thenApply(decided -> state = decided);
    }

    /** Reads again under the lock, because its last holder may have stored the value just now. */
    private CompletableFuture<State> lockOrWait() {
        return keyspace.tryLock(name, token, loads.loadOnceMillis).thenCompose(locked -> {
            holdsLock = locked;
            return locked
                    ? loads.copies.readDirectly(key, name, executor).thenCompose(this::claimUnlessFound)
                    : CompletableFuture.completedFuture(State.WAITING);
        });
    }

    private CompletableFuture<State> claimUnlessFound(LocalCopy<V> copy) {
        seen = copy;
        return copy.answersALoad()
                ? CompletableFuture.completedFuture(State.FOUND)
                : keyspace.claim(name, token).thenApply(claimed -> State.CLAIMED);
    }

    /** Takes the loader's value, if it was asked, and stores it. It runs the user's codec, and may throw. */
    CompletableFuture<Result<V>> finish(@Nullable V loaded) {
        if (state == State.FOUND) {
            LocalCopy<V> found = requireNonNull(seen);
            return unlock().thenApply(done -> new Result<>(found.value, found.deadline, found.value == null));
        }
        long now = LocalCopy.CLOCK.millis();
        long ttl = loaded == null ? 0 : loads.lifetimes.ttl(key, loaded, loads.lifetimes.defaultTtl);
        V value = ttl == 0 ? null : loaded;
        Result<V> own = new Result<>(value, value == null ? Lifetimes.NEVER : Lifetimes.end(now, ttl), true);
        if (state == State.FALLING_BACK) {
            return unlock().thenApply(done -> own);
        }
        byte[] unusable = seen instanceof LocalCopy.Unusable<V> old ? old.stored : null;
        CompletableFuture<Boolean> held = value == null
                ? releaseAndRememberAbsence()
                : keyspace.store(name, token, loads.encoding.encode(value), ttl, unusable)
                        .whenComplete((stored, failure) -> loads.copies.invalidate(key));
        return held.thenCompose(wasHeld -> wasHeld ? CompletableFuture.completedFuture(own) : newerOr(value))
                .exceptionally(failure -> {
                    loads.notStored.log(Failures.unwrap(failure));
                    return new Result<>(value, Long.MIN_VALUE, true);
                })
                .thenCompose(result -> unlock().thenApply(done -> result));
    }

    /** A removal before the release takes the claim, and a removal after it invalidates the copy that is marked. */
    private CompletableFuture<Boolean> releaseAndRememberAbsence() {
        if (!loads.remembersAbsence) {
            return keyspace.release(name, token);
        }
        return loads.copies
                .fetch(List.of(key), executor)
                .get(0)
                .thenCompose(copy -> keyspace.release(name, token).thenApply(wasHeld -> {
                    if (wasHeld && copy.value == null) {
                        loads.copies.markAbsentFromSource(key, copy);
                    }
                    return wasHeld;
                }));
    }

    /** Reads directly: a shared fetch may have begun before the write that invalidated this load. */
    private CompletableFuture<Result<V>> newerOr(@Nullable V stale) {
        loads.copies.invalidate(key);
        return loads.copies
                .readDirectly(key, name, executor)
                .thenApply(newer -> newer.value != null
                        ? new Result<>(newer.value, newer.deadline, true)
                        : new Result<>(stale, Long.MIN_VALUE, true));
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
