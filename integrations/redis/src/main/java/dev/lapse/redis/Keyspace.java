package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Defines what is stored on the server, and the commands that read and write it. Thread-safe; calls block.
 *
 * <p>A value is stored as the codec's bytes under the codec's key, with nothing added.
 *
 * <p>Removing an absent key leaves no trace on the server, so a running load could not tell that the removal had made
 * its result stale. Each load therefore first adds a random token, its <i>claim</i>, to a set stored beside the key.
 * Every write deletes that set, and a load stores its result only if its claim is still there. Instances of different
 * releases share these sets, so their format must not change.
 */
final class Keyspace<K, V> {
    /** A longer TTL is treated as no expiry. Lua's numbers are exact up to almost thirty times this value. */
    private static final Duration MAX_TTL = ChronoUnit.MILLENNIA.getDuration().multipliedBy(10);

    private static final Duration CLAIM_TTL = Duration.ofMinutes(10);

    private static final String READ = "return {redis.call('PTTL', KEYS[1]), redis.call('GET', KEYS[1])}";

    /** The user's write comes first, because a server that is out of memory rejects only a script's first write. */
    private static final String WRITE = """
            local answer = redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
            if KEYS[2] then redis.call('DEL', KEYS[2]) end
            return answer == 0 and 0 or 1""";

    private static final String CLAIM = """
            redis.call('SADD', KEYS[1], ARGV[1])
            return redis.call('PEXPIRE', KEYS[1], ARGV[2])""";

    /**
     * Checks the claim with SREM rather than a read. A read would make the server track the claim set, whose name would
     * then be passed to the user's codec in an invalidation.
     */
    private static final String STORE_IF_CLAIMED = """
            if redis.call('SREM', KEYS[2], ARGV[1]) == 0 then return 0 end
            local written = redis.call('SET', KEYS[1], ARGV[2], 'NX', unpack(ARGV, 3))
            redis.call('DEL', KEYS[2])
            return written and 1 or 0""";

    private static final String RELEASE = "return redis.call('SREM', KEYS[1], ARGV[1])";

    private final CommandRouter router;
    private final RedisCodec<K, V> codec;

    Keyspace(CommandRouter router, RedisCodec<K, V> codec) {
        this.router = router;
        this.codec = codec;
    }

    static long deadline(long start, Duration ttl) {
        return ttl.compareTo(MAX_TTL) > 0 ? Long.MAX_VALUE : start + ttl.toMillis();
    }

    /**
     * Reads a key's value and TTL. The local clock is read before the server measures the TTL, so the copy's deadline
     * can be early but never late.
     */
    LocalCopy<V> read(K key, CallTimeout timeout) {
        byte[] name = encodeKey(key);
        long sent = LocalCopy.CLOCK.millis();
        CommandRouter.Reply<List<Object>> reply =
                router.read(name, timeout, server -> server.eval(READ, ScriptOutputType.MULTI, new byte[][] {name}));
        List<Object> parts = reply.value();
        long remainingMillis = (Long) parts.get(0);
        if (remainingMillis == -2 || parts.size() < 2 || !(parts.get(1) instanceof byte[] bytes)) {
            return new LocalCopy<>(null, Long.MAX_VALUE, TrackingSession.NONE);
        }
        long deadline = remainingMillis < 0 ? Long.MAX_VALUE : deadline(sent, Duration.ofMillis(remainingMillis));
        return new LocalCopy<>(codec.decodeValue(ByteBuffer.wrap(bytes)), deadline, reply.session());
    }

    boolean set(K key, V value, Duration ttl) {
        return set(key, value, "PX", ttl);
    }

    boolean set(K key, V value, Instant deadline) {
        return set(key, value, "PXAT", Duration.ofSeconds(deadline.getEpochSecond(), deadline.getNano()));
    }

    private boolean set(K key, V value, String option, Duration time) {
        return TimeUnit.MILLISECONDS.convert(time) <= 0
                ? remove(key)
                : write(key, withExpiry(option, time, ascii("SET"), bytes(codec.encodeValue(value))));
    }

    boolean remove(K key) {
        return write(key, ascii("DEL"));
    }

    private boolean write(K key, byte[]... command) {
        byte[] name = encodeKey(key);
        byte[] claims = ClaimKeys.of(name);
        try {
            return run(WRITE, new byte[][] {name, claims}, command);
        } catch (RedisCommandExecutionException refused) {
            rethrowUnlessSlotIsMoving(refused);
            // Delete the claims first, so that a load that stores its result between the two commands is overwritten.
            run(WRITE, new byte[][] {claims}, ascii("DEL"));
            return run(WRITE, new byte[][] {name}, command);
        }
    }

    /** Claims a key for a load. Call this before running the loader. */
    Claim claim(K key) {
        Claim claim = new Claim(encodeKey(key));
        run(CLAIM, new byte[][] {claim.claims}, claim.token, ascii(CLAIM_TTL.toMillis()));
        return claim;
    }

    /**
     * Permission to store a loaded value, which is lost when any near cache writes or removes the key. Not thread-safe.
     */
    final class Claim implements AutoCloseable {
        private final byte[] name;
        private final byte[] claims;
        private final byte[] token = ascii(UUID.randomUUID());
        private boolean released;

        private Claim(byte[] name) {
            this.name = name;
            this.claims = ClaimKeys.of(name);
        }

        /** Writes the value if this claim still holds and the key is absent, and returns whether it was written. */
        boolean store(V value, Duration ttl) {
            byte[][] arguments = withExpiry("PX", ttl, token, bytes(codec.encodeValue(value)));
            released = true;
            try {
                return run(STORE_IF_CLAIMED, new byte[][] {name, claims}, arguments);
            } catch (RedisCommandExecutionException refused) {
                rethrowUnlessSlotIsMoving(refused);
                released = false;
                return false;
            }
        }

        /** Gives up this claim, and returns whether it still held. */
        boolean release() {
            released = true;
            return run(RELEASE, new byte[][] {claims}, token);
        }

        @Override
        public void close() {
            if (!released) {
                release();
            }
        }
    }

    private boolean run(String script, byte[][] keys, byte[]... arguments) {
        return router.<Long>write(keys[0], server -> server.eval(script, ScriptOutputType.INTEGER, keys, arguments))
                == 1;
    }

    /** A cluster answers TRYAGAIN to a command on two keys while their slot is migrating between servers. */
    private static void rethrowUnlessSlotIsMoving(RedisException refused) {
        if (!String.valueOf(refused.getMessage()).startsWith("TRYAGAIN")) {
            throw refused;
        }
    }

    private static byte[][] withExpiry(String option, Duration time, byte[]... arguments) {
        return time.compareTo(MAX_TTL) > 0
                ? arguments
                : Stream.concat(Arrays.stream(arguments), Stream.of(ascii(option), ascii(time.toMillis())))
                        .toArray(byte[][]::new);
    }

    /**
     * Encodes a key, and checks that it decodes to an equal key. An invalidation identifies a key by its bytes, so if
     * they decoded to a different key, the stale copy would never be dropped.
     */
    private byte[] encodeKey(K key) {
        byte[] name = bytes(codec.encodeKey(key));
        if (!key.equals(codec.decodeKey(ByteBuffer.wrap(name)))) {
            throw new IllegalArgumentException("a key must equal what the codec decodes from its bytes, and this "
                    + key.getClass().getSimpleName() + " does not");
        }
        return name;
    }

    private static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }

    private static byte[] ascii(Object word) {
        return word.toString().getBytes(US_ASCII);
    }
}
