package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The local copies, which are kept in a Lapse cache, and the reads that fetch them. Thread-safe, and never blocks. The
 * argument {@code executor} runs the user's codec.
 *
 * <p>A copy is created only by reading from the server, and that read runs as a Lapse load. Removing a key invalidates
 * its running load without waiting. So if an invalidation is handled before the reply that it makes stale, the reply is
 * never cached. A write stores no copy, because the server may track only keys that were read.
 */
final class Copies<K, V> {
    private static final long DEFAULT_MAXIMUM_SIZE = 10_000;

    /**
     * Reads are sent in groups of this many without waiting, so that the caller, Lettuce and the server work at once.
     */
    private static final int KEYS_PER_WRITE = 25;

    final Cache<K, LocalCopy<V>> cache;
    final LongAdder decodeFailures = new LongAdder();
    private final CommandRouter router;
    private final Reads reads;
    private final Writes<K, V> writes;
    private final Encoding<K, V> encoding;
    private final Lifetimes<K, V> lifetimes;
    private final byte[] commonPrefix;
    private final long absentMillis;
    private final boolean sharesBudget;
    private final OccasionalWarning undecodable = new OccasionalWarning(
            "The codec cannot decode a value in Redis; a read with a loader replaces such a value");

    Copies(
            Options<K, V> options,
            CommandRouter router,
            Writes<K, V> writes,
            Encoding<K, V> encoding,
            Lifetimes<K, V> lifetimes) {
        this.router = router;
        this.writes = writes;
        this.encoding = encoding;
        this.lifetimes = lifetimes;
        reads = new Reads(router, options);
        commonPrefix = Names.bytes(options.commonPrefix);
        absentMillis = Lifetimes.millis(options.absentTtl);
        sharesBudget = options.maximumBytes == Options.UNSET;
        CacheBuilder<K, LocalCopy<V>> builder = Cache.<K, LocalCopy<V>>builder()
                .clock(LocalCopy.CLOCK)
                .eviction(options.eviction)
                .defaultTtl(options.maximumLocalTtl)
                .expiresAt((key, copy) -> copy.localDeadline());
        if (sharesBudget) {
            builder.maximumSize(options.maximumSize == Options.UNSET ? DEFAULT_MAXIMUM_SIZE : options.maximumSize)
                    .executor(Runnable::run)
                    .onRemoval((key, copy, cause) -> CopyBudget.release(copy));
        } else {
            // No more than the maximum number of copies fit if each weighs at least this much.
            long least =
                    options.maximumSize == Options.UNSET ? 0 : options.maximumBytes / (options.maximumSize + 1) + 1;
            builder.maximumWeight(options.maximumBytes, (key, copy) -> Math.max(copy.weight(), least));
        }
        cache = builder.build();
    }

    /** Drops a key's copy, and keeps the reply to a running read from becoming one. */
    void invalidate(K key) {
        cache.remove(key);
    }

    /** Notes that a loader found no value either, unless the given copy has been invalidated since. */
    void markAbsentFromSource(K key, LocalCopy<V> absent) {
        LocalCopy<V> marked = new LocalCopy.AbsentFromSource<>(absent);
        cache.asMap().replace(key, absent, marked);
        countInBudget(key, marked);
    }

    private void countInBudget(K key, LocalCopy<V> copy) {
        if (sharesBudget) {
            CopyBudget.add(cache, key, copy);
        }
    }

    /** Returns a key's copy if it may be served. A write stops being pending only after it has dropped the copy. */
    @Nullable
    LocalCopy<V> local(K key) {
        if (writes.isPending(requireNonNull(key, "key"))) {
            return null;
        }
        LocalCopy<V> copy = cache.get(key);
        if (copy != null && copy.session.hasEnded()) {
            cache.asMap().remove(key, copy);
            return null;
        }
        return copy;
    }

    CompletableFuture<LocalCopy<V>> fetch(K key, Executor executor) {
        return fetch(List.of(key), executor).get(0);
    }

    /**
     * Reads keys from their servers, sharing each request with concurrent callers. The reply to this caller's own
     * request was current at some point during the call, so it can always be returned. Another caller's reply may be
     * older, so it is used only if it is still valid as a local copy.
     */
    List<CompletableFuture<LocalCopy<V>>> fetch(List<K> keys, Executor executor) {
        router.checkOpen();
        List<Fetch> fetches =
                keys.stream().map(key -> new Fetch(key, encoding.nameOf(key))).toList();
        List<CompletableFuture<LocalCopy<V>>> results = new ArrayList<>(keys.size());
        List<Fetch> own = new ArrayList<>(keys.size());
        for (Fetch fetch : fetches) {
            results.add(writes.isPending(fetch.key) ? readDirectly(fetch.key, executor) : fetch.joinOrStart(executor));
            if (fetch.goesWithTheBatch()) {
                own.add(fetch);
            }
            if (own.size() == KEYS_PER_WRITE || results.size() == fetches.size()) {
                // Other callers share these reads, and must not wait for a server that does not hold their key.
                own.stream()
                        .collect(Collectors.groupingBy(each -> router.serverOf(each.name)))
                        .values()
                        .forEach(group -> send(group, reads::readAndTrack, executor));
                own.clear();
            }
        }
        return results;
    }

    /** Reads a key with a request of its own, after this instance's earlier writes of it, and keeps no copy. */
    CompletableFuture<LocalCopy<V>> readDirectly(K key, Executor executor) {
        CompletableFuture<?> written = writes.failed.covers(key) ? completedFuture(true) : writes.queue.after(key);
        Fetch fetch = new Fetch(key, encoding.nameOf(key));
        return written.thenCompose(done -> {
            if (writes.failed.covers(key)) {
                return completedFuture(new LocalCopy.Bypassed<>());
            }
            send(List.of(fetch), reads::read, executor);
            return fetch.reply;
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback completes each reply.
    private void send(
            List<Fetch> fetches,
            Function<List<byte[]>, List<CompletableFuture<Reads.Stored>>> read,
            Executor executor) {
        List<CompletableFuture<Reads.Stored>> stored =
                read.apply(fetches.stream().map(fetch -> fetch.name).toList());
        // One step for all the keys, since waking the caller for each would cost more than reading them.
        Futures.all(stored)
                .handleAsync(
                        (done, failure) -> {
                            for (int i = 0; i < fetches.size(); i++) {
                                fetches.get(i).complete(stored.get(i));
                            }
                            return true;
                        },
                        executor)
                .exceptionally(rejected -> {
                    fetches.forEach(fetch -> fetch.reply.completeExceptionally(Failures.translate(rejected)));
                    return false;
                });
    }

    /** One caller's read of one key. */
    private final class Fetch {
        final K key;
        final byte[] name;
        final CompletableFuture<LocalCopy<V>> reply = new CompletableFuture<>();
        private volatile boolean isOwn;

        @GuardedBy("this")
        private boolean batchIsComplete;

        Fetch(K key, byte[] name) {
            this.key = key;
            this.name = name;
        }

        /** A reply that cannot become a copy is of no use to another caller, so such a read is not shared. */
        CompletableFuture<LocalCopy<V>> joinOrStart(Executor executor) {
            if (!Encoding.startsWith(name, commonPrefix)) {
                return readDirectly(key, executor);
            }
            if (!router.mayBeTracked()) {
                return start(executor);
            }
            return cache.getAsync(key, same -> start(executor)).thenCompose(shared -> result(shared, executor));
        }

        /**
         * The store calls this at once if nobody is reading the key, or later if the read that was joined is of no use.
         */
        private CompletableFuture<LocalCopy<V>> start(Executor executor) {
            boolean isLate;
            synchronized (this) {
                isOwn = true;
                isLate = batchIsComplete;
            }
            if (isLate) {
                send(List.of(this), reads::readAndTrack, executor);
            }
            return reply;
        }

        /** Tells whether the read has started. If it starts later, it is sent alone. */
        synchronized boolean goesWithTheBatch() {
            batchIsComplete = true;
            return isOwn;
        }

        private CompletableFuture<LocalCopy<V>> result(@Nullable LocalCopy<V> shared, Executor executor) {
            if (isOwn) {
                return reply.thenApply(copy -> {
                    countInBudget(key, copy);
                    return copy;
                });
            }
            return shared != null && !shared.session.hasEnded() ? completedFuture(shared) : readDirectly(key, executor);
        }

        void complete(CompletableFuture<Reads.Stored> done) {
            try {
                reply.complete(decode(done.join()));
            } catch (Throwable failure) {
                reply.completeExceptionally(Failures.unwrap(failure));
            }
        }

        private LocalCopy<V> decode(Reads.Stored stored) {
            byte[] bytes = stored.value();
            if (bytes == null) {
                return absentMillis == 0
                        ? new LocalCopy<>(null, Long.MIN_VALUE, TrackingSession.NONE, 0)
                        : new LocalCopy<>(
                                null,
                                Lifetimes.end(LocalCopy.CLOCK.millis(), absentMillis),
                                stored.session(),
                                name.length);
            }
            V value = null;
            Exception failure = null;
            try {
                value = encoding.decode(bytes);
            } catch (Exception thrown) {
                failure = thrown;
            }
            if (value == null) {
                decodeFailures.increment();
                undecodable.log(failure);
                return new LocalCopy.Unusable<>(bytes, failure);
            }
            long now = LocalCopy.CLOCK.millis();
            long ownLifetime = lifetimes.untilOwnExpiry(key, value);
            return ownLifetime == 0
                    ? new LocalCopy.Unusable<>(bytes, null)
                    : new LocalCopy<>(
                            encoding.valuesOf(bytes, value),
                            Math.min(stored.deadline(), Lifetimes.end(now, ownLifetime)),
                            stored.session(),
                            name.length + bytes.length);
        }
    }
}
