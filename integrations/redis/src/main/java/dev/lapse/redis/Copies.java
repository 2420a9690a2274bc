package dev.lapse.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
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
    /** About what a copy takes beyond its key and value. It also keeps an empty value from weighing nothing. */
    private static final int OVERHEAD_BYTES = 200;

    /**
     * Reads are sent in groups of this many without waiting, so that the caller, Lettuce and the server work at once.
     */
    private static final int KEYS_PER_WRITE = 25;

    final Cache<K, LocalCopy<V>> cache;
    final LongAdder decodeFailures = new LongAdder();
    private final Keyspace keyspace;
    private final Encoding<K, V> encoding;
    private final Lifetimes<K, V> lifetimes;
    private final long absentMillis;
    private final OccasionalWarning undecodable = new OccasionalWarning(
            "The codec cannot decode a value in Redis; a read with a loader replaces such a value");

    Copies(Options<K, V> options, Keyspace keyspace, Encoding<K, V> encoding, Lifetimes<K, V> lifetimes) {
        this.keyspace = keyspace;
        this.encoding = encoding;
        this.lifetimes = lifetimes;
        absentMillis = Lifetimes.millis(options.absentTtl);
        CacheBuilder<K, LocalCopy<V>> builder = Cache.<K, LocalCopy<V>>builder()
                .clock(LocalCopy.CLOCK)
                .eviction(options.eviction)
                .defaultTtl(options.maximumLocalTtl)
                .expiresAt((key, copy) -> copy.localDeadline());
        cache = (options.maximumIsInBytes
                        ? builder.maximumWeight(options.maximum, (key, copy) -> (long) copy.bytes + OVERHEAD_BYTES)
                        : builder.maximumSize(options.maximum))
                .build();
    }

    /** Drops a key's copy, and keeps the reply to a running read from becoming one. */
    void invalidate(K key) {
        cache.remove(key);
    }

    /** Notes that a loader found no value either, unless the given copy has been invalidated since. */
    void markAbsentFromSource(K key, LocalCopy<V> absent) {
        cache.asMap().replace(key, absent, new LocalCopy.AbsentFromSource<>(absent));
    }

    /** Returns a key's copy if it may be served. */
    @Nullable
    LocalCopy<V> local(K key) {
        LocalCopy<V> copy = cache.get(key);
        if (copy != null && copy.session.hasEnded()) {
            cache.asMap().remove(key, copy);
            return null;
        }
        return copy;
    }

    /**
     * Reads keys from their servers, sharing each request with concurrent callers. The reply to this caller's own
     * request was current at some point during the call, so it can always be returned. Another caller's reply may be
     * older, so it is used only if it is still valid as a local copy.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks pass each outcome on.
    List<CompletableFuture<LocalCopy<V>>> fetch(List<K> keys, Executor executor) {
        List<byte[]> names = keys.stream().map(encoding::nameOf).toList();
        List<CompletableFuture<LocalCopy<V>>> results = new ArrayList<>(keys.size());
        List<Fetch> own = new ArrayList<>(keys.size());
        for (int i = 0; i < keys.size(); i++) {
            Fetch fetch = new Fetch(keys.get(i), names.get(i));
            results.add(cache.getAsync(fetch.key, same -> fetch.start(executor))
                    .thenCompose(shared -> fetch.result(shared, executor)));
            if (fetch.goesWithTheBatch()) {
                own.add(fetch);
            }
            if (own.size() == KEYS_PER_WRITE || i == keys.size() - 1) {
                sendByServer(own, executor);
                own.clear();
            }
        }
        return results;
    }

    /** Other callers share these reads, and must not wait for a server that does not hold their key. */
    private void sendByServer(List<Fetch> fetches, Executor executor) {
        fetches.stream()
                .collect(Collectors.groupingBy(fetch -> keyspace.serverOf(fetch.name)))
                .values()
                .forEach(group -> send(group, executor));
    }

    /** Reads a key with a request of its own, and keeps no copy. */
    CompletableFuture<LocalCopy<V>> readDirectly(K key, byte[] name, Executor executor) {
        Fetch fetch = new Fetch(key, name);
        send(List.of(fetch), executor);
        return fetch.reply;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback completes each reply.
    private void send(List<Fetch> fetches, Executor executor) {

        List<CompletableFuture<Keyspace.Stored>> stored =
                keyspace.read(fetches.stream().map(fetch -> fetch.name).toList());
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

        /**
         * The store calls this at once if nobody is reading the key, or later if the read that was joined is of no use.
         */
        CompletableFuture<LocalCopy<V>> start(Executor executor) {
            boolean isLate;
            synchronized (this) {
                isOwn = true;
                isLate = batchIsComplete;
            }
            if (isLate) {
                send(List.of(this), executor);
            }
            return reply;
        }

        /** Tells whether the read has started. If it starts later, it is sent alone. */
        synchronized boolean goesWithTheBatch() {
            batchIsComplete = true;
            return isOwn;
        }

        CompletableFuture<LocalCopy<V>> result(@Nullable LocalCopy<V> shared, Executor executor) {
            if (isOwn) {
                return reply;
            }
            return shared != null && !shared.session.hasEnded()
                    ? CompletableFuture.completedFuture(shared)
                    : readDirectly(key, name, executor);
        }

        void complete(CompletableFuture<Keyspace.Stored> done) {
            try {
                reply.complete(decode(done.join()));
            } catch (Throwable failure) {
                reply.completeExceptionally(Failures.unwrap(failure));
            }
        }

        private LocalCopy<V> decode(Keyspace.Stored stored) {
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
                            value,
                            Math.min(stored.deadline(), Lifetimes.end(now, ownLifetime)),
                            stored.session(),
                            name.length + bytes.length);
        }
    }
}
