package dev.lapse.redis.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.lettuce.core.RedisCommandInterruptedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes one cache's writes, and sees to it that none leaves an old value behind. Thread-safe.
 *
 * <p>A write that its caller does not wait for is in the {@link WriteQueue}, and reads of its key wait for it. A write
 * that has failed is among the {@link FailedWrites}, and its key is removed in the background until that succeeds.
 *
 * <p>In each method, {@code prefix} is how the {@linkplain Names names} of the key and of its like begin, or empty. With
 * {@code inBackground} a method returns false at once, and a failure is logged.
 */
public final class Writes<K, V> {
    private static final long RETRY_MILLIS = 250;
    private static final int KEYS_PER_RETRY = 100;

    /** The local state that a change to the server outdates. */
    interface LocalState<K> {
        void invalidate(K key);

        void invalidateAll();
    }

    final WriteQueue<K> queue;
    final FailedWrites<K> failed;
    private final CommandRouter router;
    private final Keyspace keyspace;
    private final Encoding<K, V> encoding;
    private final Lifetimes<K, V> lifetimes;
    private final LocalState<K> local;
    private final Executor background;
    private final LongAdder removals = new LongAdder();
    private final AtomicBoolean isRetrying = new AtomicBoolean();
    private final OccasionalWarning failedInBackground = new OccasionalWarning(
            "A write to Redis failed. If it was a change, its key reads as absent and is removed when Redis is back");

    /** Runs when the cache is closed, for each write whose outcome is not known yet. */
    private final Set<Runnable> unconfirmed = ConcurrentHashMap.newKeySet();

    Writes(
            CommandRouter router,
            Keyspace keyspace,
            Encoding<K, V> encoding,
            Lifetimes<K, V> lifetimes,
            LocalState<K> local) {
        this.router = router;
        this.keyspace = keyspace;
        this.encoding = encoding;
        this.lifetimes = lifetimes;
        this.local = local;
        background = router.topology.resources().eventExecutorGroup();
        queue = new WriteQueue<>(background);
        failed = new FailedWrites<>(key -> Names.of(encoding.nameOf(key)));
    }

    /** Writes a value with the default TTL. */
    public boolean set(K key, V value, String prefix, boolean inBackground) {
        return set(key, value, "PX", lifetimes.ttl(key, value, lifetimes.defaultTtl), prefix, inBackground);
    }

    boolean set(K key, V value, String option, long millis, String prefix, boolean inBackground) {
        byte[] name = encoding.nameOf(key);
        byte[] bytes = encoding.encode(value);
        return change(key, prefix, inBackground, () -> keyspace.set(name, bytes, option, millis));
    }

    /** Returns whether the server had the key. */
    public boolean remove(K key, String prefix, boolean inBackground) {
        byte[] name = encoding.nameOf(key);
        removals.increment();
        return change(key, prefix, inBackground, () -> keyspace.remove(name));
    }

    /** A write of a key that has nothing pending goes straight to the server, so that readers need not wait for it. */
    private boolean change(K key, String prefix, boolean inBackground, Supplier<CompletableFuture<Boolean>> command) {
        router.checkOpen();
        failed.requireRoom(prefix);
        Runnable remember = () -> {
            failed.addKey(key, prefix);
            local.invalidate(key);
        };
        Supplier<CompletableFuture<Boolean>> write = () -> writeKey(key, rememberingFailure(command, remember));
        CompletableFuture<Boolean> result = inBackground || isPending(key) ? queue.add(key, write, true) : write.get();
        if (inBackground) {
            local.invalidate(key);
        }
        return finish(result, inBackground, remember);
    }

    /**
     * Stores the result of a miss, unless a write of the key is pending. Its failure is not remembered, as nothing says
     * that the key has an old value.
     */
    public boolean fill(K key, V value, boolean inBackground) {
        byte[] name = encoding.nameOf(key);
        byte[] bytes = encoding.encode(value);
        long ttl = lifetimes.ttl(key, value, lifetimes.defaultTtl);
        if (ttl == 0 || isPending(key)) {
            return false;
        }
        Supplier<CompletableFuture<Boolean>> write = () -> writeKey(key, () -> keyspace.set(name, bytes, "PX", ttl));
        return finish(inBackground ? queue.add(key, write, false) : write.get(), inBackground, () -> {});
    }

    /** Returns the value that the key has, or null if the given one was stored. Blocks. */
    public @Nullable V setIfAbsent(K key, V value) {
        byte[] name = encoding.nameOf(key);
        byte[] bytes = encoding.encode(value);
        long ttl = lifetimes.ttl(key, value, lifetimes.defaultTtl);
        byte[] present = CallingThread.await(
                background,
                thread -> queue.after(key)
                        .thenCompose(done -> failed.covers(key)
                                ? queue.add(key, () -> writeKey(key, () -> keyspace.remove(name)), false)
                                : completedFuture(false))
                        .thenCompose(removed -> keyspace.setIfAbsent(name, bytes, ttl))
                        .whenComplete((bytesThere, failure) -> {
                            if (bytesThere == null) {
                                local.invalidate(key);
                            }
                        }));
        return present == null ? null : encoding.decode(present);
    }

    /** Restarts a key's TTL, if the key exists. */
    public CompletableFuture<?> renew(K key, Duration ttl) {
        return keyspace.renew(encoding.nameOf(key), Lifetimes.millis(ttl));
    }

    /** Removes the keys that have the prefix, which may be empty. Returns whether there were any. */
    public boolean removeStartingWith(String prefix, boolean inBackground) {
        router.checkOpen();
        if (!prefix.isEmpty()) {
            failed.requireRoom(prefix);
        }
        Runnable remember = () -> {
            failed.addPrefix(prefix);
            local.invalidateAll();
        };
        Supplier<CompletableFuture<Boolean>> clear = rememberingFailure(() -> clear(prefix), remember);
        CompletableFuture<Boolean> result =
                inBackground ? queue.addClear(clear) : queue.afterAll().thenCompose(done -> clear.get());
        if (inBackground) {
            local.invalidateAll();
        }
        return finish(result, inBackground, remember);
    }

    /** The copies, those of the client's other caches too, are dropped here, because the server's invalidation may arrive after its reply. */
    private CompletableFuture<Boolean> writeKey(K key, Supplier<CompletableFuture<Boolean>> command) {
        long began = failed.now();
        return command.get().whenComplete((result, failure) -> {
            local.invalidate(key);
            router.client.onOwnWrite(encoding.nameOf(key));
            if (failure == null) {
                failed.removeKey(key, began);
            }
        });
    }

    private CompletableFuture<Boolean> clear(String prefix) {
        long began = failed.now();
        return PrefixRemoval.run(router, prefix).thenApply(count -> {
            local.invalidateAll();
            router.client.onOwnClear(prefix);
            failed.removePrefix(prefix, began);
            removals.add(count);
            return count > 0;
        });
    }

    private Supplier<CompletableFuture<Boolean>> rememberingFailure(
            Supplier<CompletableFuture<Boolean>> command, Runnable remember) {
        return () -> Futures.start(command).whenComplete((result, failure) -> {
            if (failure != null) {
                remember.run();
                retryLater();
            }
        });
    }

    /** A write whose caller is interrupted goes on, but counts as failed, since nothing makes reads wait for it. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback logs a failure.
    private boolean finish(CompletableFuture<Boolean> result, boolean inBackground, Runnable remember) {
        unconfirmed.add(remember);
        result.whenComplete((done, failure) -> {
            unconfirmed.remove(remember);
            if (failure != null && inBackground) {
                failedInBackground.log(Failures.unwrap(failure));
            }
        });
        try {
            return !inBackground && CallingThread.await(background, thread -> result);
        } catch (RedisCommandInterruptedException interrupt) {
            remember.run();
            retryLater();
            throw interrupt;
        }
    }

    /** Tells whether a key's value on the server may be older than a write that this instance was given. */
    boolean isPending(K key) {
        return queue.holds(key) || failed.covers(key);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback starts the next round.
    private void retryLater() {
        if (!failed.isEmpty() && router.isOpen() && isRetrying.compareAndSet(false, true)) {
            CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS, Runnable::run)
                    .execute(() -> Futures.start(this::retry).whenComplete((done, failure) -> {
                        isRetrying.set(false);
                        retryLater();
                    }));
        }
    }

    /** Removes what has failed, in rounds, until nothing is left or a round has a failure. */
    private CompletableFuture<Boolean> retry() {
        List<CompletableFuture<Boolean>> round = new ArrayList<>();
        failed.nextKeys(KEYS_PER_RETRY)
                .forEach(key -> round.add(queue.add(key, () -> removeIfStillFailed(key), false)));
        failed.nextPrefixes(1).forEach(prefix -> round.add(clear(prefix)));
        return Futures.all(round)
                .thenComposeAsync(done -> failed.isEmpty() ? completedFuture(true) : retry(), background);
    }

    private CompletableFuture<Boolean> removeIfStillFailed(K key) {
        return failed.hasKey(key) ? writeKey(key, () -> keyspace.remove(encoding.nameOf(key))) : completedFuture(false);
    }

    /** Returns a future that completes, and never fails, once the queued writes and one more retry have ended. */
    public CompletableFuture<?> flush() {
        return Futures.settled(
                queue.afterAll().thenCompose(done -> failed.isEmpty() ? completedFuture(true) : retry()));
    }

    /** Logs the keys whose old values may still be on the server. */
    void logPending() {
        unconfirmed.forEach(Runnable::run);
        if (!failed.isEmpty()) {
            OccasionalWarning.LOG.log(
                    System.Logger.Level.WARNING,
                    "A near cache was closed before Redis had confirmed its changes. Redis may still have old values of "
                            + failed);
        }
    }

    /** Returns how many values were stored, by loads too. */
    public long puts() {
        return keyspace.puts.sum();
    }

    /** Returns how many keys {@link #remove} was asked to remove, or were removed by their prefix. */
    public long removals() {
        return removals.sum();
    }
}
