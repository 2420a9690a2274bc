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
 * What is stored on the server, and the commands for it. Any thread that may block.
 *
 * <p>A value is the codec's bytes under the codec's key, with nothing added. Removing a key that is absent leaves no trace
 * on a server, so a load could not tell that it had been outdated. It therefore first adds a token to a set beside the key,
 * its <i>claims</i>, which every write deletes. Instances of different releases share these, so the format is fixed.
 */
final class Keyspace<K, V> {
    /** Anything longer is for good. A script's numbers are exact up to almost thirty times this. */
    private static final Duration LONGEST = ChronoUnit.MILLENNIA.getDuration().multipliedBy(10);

    private static final Duration CLAIM_LIFE = Duration.ofMinutes(10);

    private static final String READ = "return {redis.call('PTTL', KEYS[1]), redis.call('GET', KEYS[1])}";

    /** The user's write goes first, as a full server refuses only a script's first write. */
    private static final String WRITE = """
            local answer = redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))
            if KEYS[2] then redis.call('DEL', KEYS[2]) end
            return answer == 0 and 0 or 1""";

    private static final String CLAIM = """
            redis.call('SADD', KEYS[1], ARGV[1])
            return redis.call('PEXPIRE', KEYS[1], ARGV[2])""";

    /** A command that only read the claims would have them tracked, and their name would then reach the codec. */
    private static final String FILL = """
            if redis.call('SREM', KEYS[2], ARGV[1]) == 0 then return 0 end
            local written = redis.call('SET', KEYS[1], ARGV[2], 'NX', unpack(ARGV, 3))
            redis.call('DEL', KEYS[2])
            return written and 1 or 0""";

    private static final String RELEASE = "return redis.call('SREM', KEYS[1], ARGV[1])";

    private final Servers servers;
    private final RedisCodec<K, V> codec;

    Keyspace(Servers servers, RedisCodec<K, V> codec) {
        this.servers = servers;
        this.codec = codec;
    }

    static long deadline(long start, Duration ttl) {
        return ttl.compareTo(LONGEST) > 0 ? Long.MAX_VALUE : start + ttl.toMillis();
    }

    /** The server measures the remaining life after this reads the clock, so the deadline can only be early. */
    Copy<V> read(K key, Patience patience) {
        byte[] name = name(key);
        long sent = Copy.CLOCK.millis();
        Servers.Answer<List<Object>> answer =
                servers.read(name, patience, server -> server.eval(READ, ScriptOutputType.MULTI, new byte[][] {name}));
        List<Object> parts = answer.value();
        long left = (Long) parts.get(0);
        if (left == -2 || parts.size() < 2 || !(parts.get(1) instanceof byte[] bytes)) {
            return new Copy<>(null, Long.MAX_VALUE, Term.NONE);
        }
        long deadline = left < 0 ? Long.MAX_VALUE : deadline(sent, Duration.ofMillis(left));
        return new Copy<>(codec.decodeValue(ByteBuffer.wrap(bytes)), deadline, answer.term());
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
        byte[] name = name(key);
        byte[] claims = ClaimKeys.of(name);
        try {
            return run(WRITE, new byte[][] {name, claims}, command);
        } catch (RedisCommandExecutionException refused) {
            rethrowUnlessSlotIsMoving(refused);
            // In this order, a load that fills the key in between is overwritten.
            run(WRITE, new byte[][] {claims}, ascii("DEL"));
            return run(WRITE, new byte[][] {name}, command);
        }
    }

    /** Call this before reading the source. */
    Claim claim(K key) {
        Claim claim = new Claim(name(key));
        run(CLAIM, new byte[][] {claim.claims}, claim.token, ascii(CLAIM_LIFE.toMillis()));
        return claim;
    }

    /** The right to write a loaded value, until somebody writes or removes the key. For one thread. */
    final class Claim implements AutoCloseable {
        private final byte[] name;
        private final byte[] claims;
        private final byte[] token = ascii(UUID.randomUUID());
        private boolean spent;

        private Claim(byte[] name) {
            this.name = name;
            this.claims = ClaimKeys.of(name);
        }

        /** Returns false if the value was not written. */
        boolean fill(V value, Duration ttl) {
            byte[][] arguments = withExpiry("PX", ttl, token, bytes(codec.encodeValue(value)));
            spent = true;
            try {
                return run(FILL, new byte[][] {name, claims}, arguments);
            } catch (RedisCommandExecutionException refused) {
                rethrowUnlessSlotIsMoving(refused);
                spent = false;
                return false;
            }
        }

        /** Returns false if the claim was gone. */
        boolean release() {
            spent = true;
            return run(RELEASE, new byte[][] {claims}, token);
        }

        @Override
        public void close() {
            if (!spent) {
                release();
            }
        }
    }

    private boolean run(String script, byte[][] keys, byte[]... arguments) {
        return servers.<Long>write(keys[0], server -> server.eval(script, ScriptOutputType.INTEGER, keys, arguments))
                == 1;
    }

    /** A cluster refuses a command for two keys while their slot is on two servers. */
    private static void rethrowUnlessSlotIsMoving(RedisException refused) {
        if (!String.valueOf(refused.getMessage()).startsWith("TRYAGAIN")) {
            throw refused;
        }
    }

    private static byte[][] withExpiry(String option, Duration time, byte[]... arguments) {
        return time.compareTo(LONGEST) > 0
                ? arguments
                : Stream.concat(Arrays.stream(arguments), Stream.of(ascii(option), ascii(time.toMillis())))
                        .toArray(byte[][]::new);
    }

    /** The server names a changed key by its bytes. If those led to another key, the copy would never be dropped. */
    private byte[] name(K key) {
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
