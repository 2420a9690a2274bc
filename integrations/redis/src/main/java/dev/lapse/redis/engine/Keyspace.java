package dev.lapse.redis.engine;

import static dev.lapse.redis.engine.Pipeline.ascii;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.lapse.redis.engine.CommandRouter.Kind;
import io.lettuce.core.protocol.CommandType;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Defines what is stored on the server, and the commands that write it. Thread-safe, and never blocks.
 *
 * <p>A value is stored as the codec's bytes under the codec's key, with nothing added.
 *
 * <p>Removing an absent key leaves no trace on the server, so a running load could not tell that the removal had made
 * its result stale. Each load therefore first adds a random token, its <i>claim</i>, to sets that are stored beside the
 * key. Every write deletes those sets, and a load stores its result only if its claim is still in them. There is a set
 * for each version of {@link ClaimKeys}, so that a write by any release invalidates a load by any other.
 */
final class Keyspace {
    private static final long CLAIM_TTL_MILLIS = TimeUnit.MINUTES.toMillis(10);

    /**
     * Starts each script, whose keys from the given position on are claim sets. A user's value may have the name of a
     * set of version 1, and is left alone.
     */
    private static final String FUNCTIONS = """
            local function onSet(command, name, member)
              local reply = redis.pcall(command, name, member)
              if type(reply) == 'number' then return reply end
              if not reply.err:find('WRONGTYPE') then return redis.call(command, name, member) end
            end
            local function dropClaims(from)
              for i = from, #KEYS do if onSet('SREM', KEYS[i], '') then redis.call('DEL', KEYS[i]) end end
            end
            local function release(from)
              local held = 1
              for i = from, #KEYS do if onSet('SREM', KEYS[i], ARGV[1]) == 0 then held = 0 end end
              return held
            end
            """;

    /** The user's write comes first, because a server that is out of memory rejects only a script's first write. */
    private static final String WRITE = FUNCTIONS + """
            local answer = redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
            dropClaims(2)
            return answer == 0 and 0 or 1""";

    /** As a DEL, but the server reports the key as changed even if it was absent. */
    private static final String REMOVE_AND_NOTIFY = FUNCTIONS + """
            local answer = redis.call('DEL', KEYS[1])
            if answer == 0 then
              redis.call('SET', KEYS[1], '')
              redis.call('DEL', KEYS[1])
            end
            dropClaims(2)
            return answer""";

    private static final String SET_IF_ABSENT = FUNCTIONS + """
            if redis.call('SET', KEYS[1], ARGV[1], 'NX', unpack(ARGV, 2)) then dropClaims(2) return false end
            return redis.call('GET', KEYS[1])""";

    private static final String DROP_CLAIMS = FUNCTIONS + "dropClaims(1) return 1";

    private static final String CLAIM = FUNCTIONS + """
            for _, name in ipairs(KEYS) do
              if onSet('SADD', name, ARGV[1]) then redis.call('PEXPIRE', name, ARGV[2]) end
            end
            return 1""";

    private static final String RELEASE = FUNCTIONS + "return release(1)";

    /** The third argument is "1" if the fourth is a value that may be replaced. */
    private static final String STORE_IF_CLAIMED = FUNCTIONS + """
            if release(2) == 0 then return 0 end
            if ARGV[3] == '1' and redis.call('GET', KEYS[1]) == ARGV[4] then redis.call('DEL', KEYS[1]) end
            local written = redis.call('SET', KEYS[1], ARGV[2], 'NX', unpack(ARGV, 5))
            dropClaims(2)
            return written and 1 or 0""";

    private static final String UNLOCK = """
            if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
            return redis.call('DEL', KEYS[1])""";

    /** The values that were stored. */
    final LongAdder puts = new LongAdder();

    private final CommandRouter router;
    private final boolean keepsAbsence;
    private final Kind kindOfSet;

    Keyspace(CommandRouter router, Options<?, ?> options) {
        this.router = router;
        keepsAbsence = !options.absentTtl.isZero();
        kindOfSet = options.resendsSets ? Kind.WRITE : Kind.WRITE_ONCE;
    }

    /** The option is PX for a TTL and PXAT for a deadline. With a time of zero the key is removed. */
    CompletableFuture<Boolean> set(byte[] key, byte[] value, String option, long millis) {
        if (millis == 0) {
            return remove(key);
        }
        byte[][] arguments = withExpiry(option, millis, ascii("SET"), value);
        return write(key, keys -> run(kindOfSet, WRITE, keys, arguments)).thenApply(this::countPut);
    }

    /** Returns the value that the key has, or null if the given one was stored. */
    CompletableFuture<byte @Nullable []> setIfAbsent(byte[] key, byte[] value, long ttl) {
        if (ttl == 0) {
            return router.send(Kind.READ, key, pipeline -> pipeline.bytes(CommandType.GET, key));
        }
        byte[][] arguments = withExpiry("PX", ttl, value);
        return this.<byte @Nullable []>write(
                        key,
                        keys -> router.send(
                                kindOfSet,
                                key,
                                pipeline -> pipeline.bytes(
                                        CommandType.EVAL, Pipeline.script(SET_IF_ABSENT, keys, arguments))))
                .thenApply(present -> countPut(present == null) ? null : present);
    }

    CompletableFuture<Boolean> remove(byte[] key) {
        return write(key, keys -> run(Kind.WRITE, keepsAbsence ? REMOVE_AND_NOTIFY : WRITE, keys, ascii("DEL")));
    }

    /** Restarts a key's TTL, if the key exists. */
    CompletableFuture<Long> renew(byte[] key, long ttl) {
        return router.send(Kind.WRITE, key, pipeline -> pipeline.number(CommandType.PEXPIRE, key, ascii(ttl)));
    }

    /**
     * Runs a script on a key and its claim sets. While their slot is moving, the sets are deleted first, so that a load
     * that stores its result in between is overwritten.
     */
    private <T extends @Nullable Object> CompletableFuture<T> write(
            byte[] key, Function<List<byte[]>, CompletableFuture<T>> script) {
        return withClaims(
                key,
                claims -> ifSlotIsMoving(
                        script.apply(concat(key, claims)),
                        () -> Futures.results(claims.stream()
                                        .map(set -> run(Kind.WRITE, DROP_CLAIMS, List.of(set)))
                                        .toList())
                                .thenCompose(dropped -> script.apply(List.of(key)))));
    }

    /**
     * Claims a key for a load, before the loader runs. The claim is lost when any near cache writes or removes the key.
     * Returns false if no claim can be made now.
     */
    CompletableFuture<Boolean> claim(byte[] key, byte[] token) {
        return forLoad(key, claims -> run(Kind.WRITE, CLAIM, claims, token, ascii(CLAIM_TTL_MILLIS)));
    }

    /**
     * Writes a value if the claim still holds, and the key is absent or still has the given unusable value. Gives up
     * the claim, and returns whether the value was written.
     */
    CompletableFuture<Boolean> store(byte[] key, byte[] token, byte[] value, long ttl, byte @Nullable [] unusable) {
        byte[][] arguments = withExpiry(
                "PX", ttl, token, value, ascii(unusable == null ? 0 : 1), unusable == null ? new byte[0] : unusable);
        return forLoad(key, claims -> run(Kind.WRITE, STORE_IF_CLAIMED, concat(key, claims), arguments))
                .thenApply(this::countPut);
    }

    /** Gives up a claim, and returns whether it still held. */
    CompletableFuture<Boolean> release(byte[] key, byte[] token) {
        return forLoad(key, claims -> run(Kind.WRITE, RELEASE, claims, token));
    }

    private static CompletableFuture<Boolean> forLoad(
            byte[] key, Function<List<byte[]>, CompletableFuture<Boolean>> script) {
        return ifSlotIsMoving(withClaims(key, script), () -> completedFuture(false));
    }

    /**
     * Takes the lock that tells other instances to wait for this load. It only saves work; the claim keeps loads right.
     */
    CompletableFuture<Boolean> tryLock(byte[] key, byte[] token, long millis) {
        byte[] lock = ClaimKeys.lockOf(key);
        return router.send(
                Kind.WRITE,
                lock,
                pipeline -> pipeline.bytes(CommandType.SET, withExpiry("PX", millis, lock, token, ascii("NX")))
                        .thenApply(Objects::nonNull));
    }

    CompletableFuture<Boolean> unlock(byte[] key, byte[] token) {
        return run(Kind.WRITE, UNLOCK, List.of(ClaimKeys.lockOf(key)), token);
    }

    private CompletableFuture<Boolean> run(Kind kind, String script, List<byte[]> keys, byte[]... arguments) {
        return router.send(
                        kind,
                        keys.get(0),
                        pipeline -> pipeline.number(CommandType.EVAL, Pipeline.script(script, keys, arguments)))
                .thenApply(answer -> answer == 1);
    }

    private boolean countPut(boolean wasStored) {
        puts.add(wasStored ? 1 : 0);
        return wasStored;
    }

    /** Leaves out a set of version 1 that the access rule does not cover, as no release could then use that set. */
    private static <T extends @Nullable Object> CompletableFuture<T> withClaims(
            byte[] key, Function<List<byte[]>, CompletableFuture<T>> script) {
        byte[] version1 = ClaimKeys.version1(key);
        byte[] version2 = ClaimKeys.version2(key);
        return script.apply(List.of(version2, version1))
                .exceptionallyCompose(
                        failure -> Failures.isError(failure, "NOPERM") && !Encoding.startsWith(version1, key)
                                ? script.apply(List.of(version2))
                                : failedFuture(failure));
    }

    /** A cluster answers TRYAGAIN to a command on several keys while their slot is migrating between servers. */
    private static <T extends @Nullable Object> CompletableFuture<T> ifSlotIsMoving(
            CompletableFuture<T> reply, Supplier<CompletableFuture<T>> instead) {
        return reply.exceptionallyCompose(
                failure -> Failures.isError(failure, "TRYAGAIN") ? instead.get() : failedFuture(failure));
    }

    private static List<byte[]> concat(byte[] key, List<byte[]> claims) {
        return Stream.concat(Stream.of(key), claims.stream()).toList();
    }

    private static byte[][] withExpiry(String option, long millis, byte[]... arguments) {
        return millis == Lifetimes.NEVER
                ? arguments
                : Stream.concat(Arrays.stream(arguments), Stream.of(ascii(option), ascii(millis)))
                        .toArray(byte[][]::new);
    }
}
