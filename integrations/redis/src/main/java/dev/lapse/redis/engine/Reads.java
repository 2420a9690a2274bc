package dev.lapse.redis.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.lapse.redis.engine.CommandRouter.Kind;
import dev.lapse.redis.engine.CommandRouter.Request;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads values and their TTLs from the servers. Thread-safe, and never blocks. */
final class Reads {
    private static final long TTL_OF_ABSENT_KEY = -2;
    private static final long TTL_WITHOUT_EXPIRY = -1;

    private final CommandRouter router;
    private final boolean keepsAbsence;

    /**
     * What a server had for a key.
     *
     * @param deadline a time on {@link LocalCopy#CLOCK} before which the key will not expire
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Stored(byte @Nullable [] value, long deadline, TrackingSession session) {
        static final Stored ABSENT = new Stored(null, Long.MIN_VALUE, TrackingSession.NONE);
    }

    Reads(CommandRouter router, Options<?, ?> options) {
        this.router = router;
        keepsAbsence = !options.absentTtl.isZero();
    }

    /**
     * Reads keys for local copies. A server that tracks single keys would remember an absent key until it is written,
     * so it is first asked, without tracking, which keys exist.
     */
    List<CompletableFuture<Stored>> readAndTrack(List<byte[]> keys) {
        if (!router.tracksKeys() || keepsAbsence || !router.mayBeTracked()) {
            return read(keys, Kind.TRACKED_READ);
        }
        List<CompletableFuture<Long>> ttls =
                router.sendEach(Kind.READ, keys, (pipeline, key) -> pipeline.number(CommandType.PTTL, key));
        CompletableFuture<IdentityHashMap<byte[], CompletableFuture<Stored>>> present = Futures.all(ttls)
                .handle((done, failure) -> {
                    List<byte[]> found = IntStream.range(0, keys.size())
                            .filter(i -> !ttls.get(i).isCompletedExceptionally()
                                    && ttls.get(i).join() != TTL_OF_ABSENT_KEY)
                            .mapToObj(keys::get)
                            .toList();
                    Iterator<CompletableFuture<Stored>> reads =
                            read(found, Kind.TRACKED_READ).iterator();
                    IdentityHashMap<byte[], CompletableFuture<Stored>> byKey = new IdentityHashMap<>();
                    found.forEach(key -> byKey.put(key, reads.next()));
                    return byKey;
                });
        return IntStream.range(0, keys.size())
                .mapToObj(i -> ttls.get(i)
                        .thenCompose(ttl -> present)
                        .thenCompose(reads -> reads.getOrDefault(keys.get(i), completedFuture(Stored.ABSENT))))
                .toList();
    }

    /** Reads keys of which no copy will be kept. */
    List<CompletableFuture<Stored>> read(List<byte[]> keys) {
        return read(keys, Kind.READ);
    }

    /**
     * The local clock is read before the server measures a TTL, so a deadline can be early but never late. GET and PTTL
     * are not atomic together, but if the key changes between them, the server sends its invalidation no later than
     * right after the second reply.
     */
    private List<CompletableFuture<Stored>> read(List<byte[]> keys, Kind kind) {
        List<Request<Stored>> requests = new ArrayList<>(keys.size());
        for (byte[] key : keys) {
            requests.add(router.request(key, (pipeline, session) -> {
                long sent = LocalCopy.CLOCK.millis();
                return trackNextRead(pipeline, session)
                        .thenCombine(get(pipeline, key), (tracked, value) -> new Stored(value, 0, tracked))
                        .thenCombine(
                                pipeline.number(CommandType.PTTL, key),
                                (read, ttl) -> new Stored(
                                        read.value,
                                        ttl == TTL_WITHOUT_EXPIRY ? Lifetimes.NEVER : Lifetimes.end(sent, ttl),
                                        read.session));
            }));
        }
        return router.sendAll(kind, requests);
    }

    /** A key that has the name of another key's claims has no value while that key is loaded. */
    private static CompletableFuture<byte @Nullable []> get(Pipeline pipeline, byte[] key) {
        return pipeline.bytes(CommandType.GET, key)
                .exceptionallyCompose(failure -> Failures.isError(failure, "WRONGTYPE") && ClaimKeys.mayHoldClaims(key)
                        ? completedFuture(null)
                        : failedFuture(failure));
    }

    /** Returns the session in which the server reports changes to the key that is read next. */
    private CompletableFuture<TrackingSession> trackNextRead(Pipeline pipeline, TrackingSession session) {
        return router.tracksKeys() && !session.hasEnded()
                ? pipeline.trackNextRead().handle((done, failure) -> failure == null ? session : TrackingSession.NONE)
                : completedFuture(session);
    }
}
