package dev.lapse.redis;

import static dev.lapse.redis.Pipeline.ascii;

import dev.lapse.redis.CommandRouter.Kind;
import dev.lapse.redis.CommandRouter.Request;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Defines what is stored on the server, and the commands that read and write it. Thread-safe, and never blocks.
 *
 * <p>A value is stored as the codec's bytes under the codec's key, with nothing added.
 *
 * <p>Removing an absent key leaves no trace on the server, so a running load could not tell that the removal had made
 * its result stale. Each load therefore first adds a random token, its <i>claim</i>, to a set stored beside the key.
 * Every write deletes that set, and a load stores its result only if its claim is still there. Instances of different
 * releases share these sets, so their format must not change.
 */
final class Keyspace {
    private static final long CLAIM_TTL_MILLIS = TimeUnit.MINUTES.toMillis(10);

    /** The user's write comes first, because a server that is out of memory rejects only a script's first write. */
    private static final String WRITE = """
            local answer = redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
            if KEYS[2] then redis.call('DEL', KEYS[2]) end
            return answer == 0 and 0 or 1""";

    /** As a DEL, but the server reports the key as changed even if it was absent. */
    private static final String REMOVE_AND_NOTIFY = """
            local answer = redis.call('DEL', KEYS[1])
            if answer == 0 then
              redis.call('SET', KEYS[1], '')
              redis.call('DEL', KEYS[1])
            end
            if KEYS[2] then redis.call('DEL', KEYS[2]) end
            return answer""";

    private static final String CLAIM = """
            redis.call('SADD', KEYS[1], ARGV[1])
            return redis.call('PEXPIRE', KEYS[1], ARGV[2])""";

    /** The third argument is "1" if the fourth is a value that may be replaced. */
    private static final String STORE_IF_CLAIMED = """
            if redis.call('SREM', KEYS[2], ARGV[1]) == 0 then return 0 end
            if ARGV[3] == '1' and redis.call('GET', KEYS[1]) == ARGV[4] then redis.call('DEL', KEYS[1]) end
            local written = redis.call('SET', KEYS[1], ARGV[2], 'NX', unpack(ARGV, 5))
            redis.call('DEL', KEYS[2])
            return written and 1 or 0""";

    private static final String UNLOCK = """
            if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
            return redis.call('DEL', KEYS[1])""";

    private final CommandRouter router;
    private final boolean notifiesOfAbsentKeys;

    /**
     * What a server had for a key.
     *
     * @param deadline a time on {@link LocalCopy#CLOCK} before which the key will not expire
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Stored(byte @Nullable [] value, long deadline, TrackingSession session) {}

    Keyspace(CommandRouter router, Options<?, ?> options) {
        this.router = router;
        notifiesOfAbsentKeys = !options.absentTtl.isZero();
    }

    /**
     * Reads keys' values and TTLs. The local clock is read before the server measures a TTL, so a deadline can be early
     * but never late. GET and PTTL are not atomic together, but if the key changes between them, the server
     * sends its invalidation no later than right after the second reply.
     */
    List<CompletableFuture<Stored>> read(List<byte[]> keys) {
        long sent = LocalCopy.CLOCK.millis();
        List<Request<Stored>> requests = new ArrayList<>(keys.size());
        for (byte[] key : keys) {
            requests.add(router.request(
                    key,
                    (pipeline, session) -> pipeline.bytes(CommandType.GET, key)
                            .thenCombine(
                                    pipeline.number(CommandType.PTTL, key),
                                    (value, ttl) -> new Stored(
                                            value, ttl == -1 ? Lifetimes.NEVER : Lifetimes.end(sent, ttl), session))));
        }
        router.sendAll(Kind.READ, requests);
        return requests.stream().map(request -> request.result).toList();
    }

    /** Tells which keys can be read together. */
    String serverOf(byte[] key) {
        return router.serverOf(key);
    }

    /** The option is PX for a TTL and PXAT for a deadline. With a time of zero the key is removed. */
    CompletableFuture<Boolean> set(byte[] key, byte[] value, String option, long millis) {
        return millis == 0 ? remove(key) : write(key, WRITE, withExpiry(option, millis, ascii("SET"), value));
    }

    CompletableFuture<Boolean> remove(byte[] key) {
        return write(key, notifiesOfAbsentKeys ? REMOVE_AND_NOTIFY : WRITE, ascii("DEL"));
    }

    private CompletableFuture<Boolean> write(byte[] key, String script, byte[]... arguments) {
        byte[] claims = ClaimKeys.of(key);
        // Delete the claims first, so that a load that stores its result between the two commands is overwritten.
        return run(Kind.WRITE, script, new byte[][] {key, claims}, arguments)
                .exceptionallyCompose(failure -> ifSlotIsMoving(
                        failure,
                        () -> run(Kind.WRITE, WRITE, new byte[][] {claims}, ascii("DEL"))
                                .thenCompose(deleted -> run(Kind.WRITE, script, new byte[][] {key}, arguments))));
    }

    /**
     * Claims a key for a load, before the loader runs. The claim is lost when any near cache writes or removes the key.
     */
    CompletableFuture<Boolean> claim(byte[] key, byte[] token) {
        return run(Kind.WRITE_FOR_LOAD, CLAIM, new byte[][] {ClaimKeys.of(key)}, token, ascii(CLAIM_TTL_MILLIS));
    }

    /**
     * Writes a value if the claim still holds, and the key is absent or still has the given unusable value. Gives up
     * the claim, and returns whether the value was written.
     */
    CompletableFuture<Boolean> store(byte[] key, byte[] token, byte[] value, long ttl, byte @Nullable [] unusable) {
        byte[][] arguments = withExpiry(
                "PX", ttl, token, value, ascii(unusable == null ? 0 : 1), unusable == null ? new byte[0] : unusable);
        return run(Kind.WRITE_FOR_LOAD, STORE_IF_CLAIMED, new byte[][] {key, ClaimKeys.of(key)}, arguments)
                .exceptionallyCompose(failure ->
                        ifSlotIsMoving(failure, () -> release(key, token).thenApply(held -> false)));
    }

    /** Gives up a claim, and returns whether it still held. */
    CompletableFuture<Boolean> release(byte[] key, byte[] token) {
        byte[] claims = ClaimKeys.of(key);
        return router.send(Kind.WRITE_FOR_LOAD, claims, pipeline -> pipeline.number(CommandType.SREM, claims, token))
                .thenApply(removed -> removed == 1);
    }

    /**
     * Takes the lock that tells other instances to wait for this load. It only saves work; the claim keeps loads right.
     */
    CompletableFuture<Boolean> tryLock(byte[] key, byte[] token, long millis) {
        byte[] lock = ClaimKeys.lockOf(key);
        return router.send(
                Kind.WRITE_FOR_LOAD,
                lock,
                pipeline -> pipeline.bytes(CommandType.SET, withExpiry("PX", millis, lock, token, ascii("NX")))
                        .thenApply(Objects::nonNull));
    }

    CompletableFuture<Boolean> unlock(byte[] key, byte[] token) {
        return run(Kind.WRITE_FOR_LOAD, UNLOCK, new byte[][] {ClaimKeys.lockOf(key)}, token);
    }

    private CompletableFuture<Boolean> run(Kind kind, String script, byte[][] keys, byte[]... arguments) {
        return router.send(kind, keys[0], pipeline -> pipeline.script(script, keys, arguments))
                .thenApply(answer -> answer == 1);
    }

    /** A cluster answers TRYAGAIN to a command on two keys while their slot is migrating between servers. */
    private static CompletableFuture<Boolean> ifSlotIsMoving(
            Throwable failure, Supplier<CompletableFuture<Boolean>> instead) {
        return Failures.serverError(failure).startsWith("TRYAGAIN")
                ? instead.get()
                : CompletableFuture.failedFuture(failure);
    }

    private static byte[][] withExpiry(String option, long millis, byte[]... arguments) {
        return millis == Lifetimes.NEVER
                ? arguments
                : Stream.concat(Arrays.stream(arguments), Stream.of(ascii(option), ascii(millis)))
                        .toArray(byte[][]::new);
    }
}
