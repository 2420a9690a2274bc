package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Reads, writes and the ends of copies. */
class NearCacheTest extends TwoInstances {
    @Test
    void secondReadIsLocalAndAbsenceIsNotKept() {
        redis.set("a", "1");
        redis.set("empty", "");
        assertThat(List.of(one.get("a"), one.get("a"), one.get("empty"))).containsExactly("1", "1", "");
        assertThat(one.get("b")).isNull();
        assertThat(one.get("b")).isNull();
        NearCacheStats stats = one.stats();
        assertThat(List.of(stats.localHits(), stats.serverHits(), stats.misses(), stats.copies()))
                .containsExactly(1L, 2L, 2L, 2L);
        assertThat(redis.info("commandstats")).contains("cmdstat_get:calls=4,");
    }

    @Test
    void anothersWriteEndsTheCopyEvenAfterOnesOwn() {
        one.set("a", "1");
        awaitCopy(one, "a", "1");
        one.set("a", "2");
        awaitCopy(one, "a", "2");
        other.set("a", "3");
        awaitCopy(one, "a", "3");
        redis.del("a");
        soon().until(() -> one.get("a") == null);
    }

    @Test
    void ownWriteIsSeenByTheNextRead() {
        for (int i = 0; i < 300; i++) {
            one.set("a", "" + i);
            assertThat(one.get("a")).isEqualTo("" + i);
            assertThat(one.remove("a")).isTrue();
            assertThat(one.get("a")).isNull();
        }
        assertThat(one.remove("a")).isFalse();
    }

    @Test
    void lifetimesReachTheServerAndValuesAreStoredBare() {
        one.set("default", "é");
        one.set("ttl", "1", Duration.ofSeconds(100));
        Instant deadline = Instant.now().plusSeconds(50);
        one.set("deadline", "1", deadline);
        assertThat(redis.get("default")).isEqualTo("é");
        assertThat(redis.ttl("default")).isBetween(250L, 300L);
        assertThat(redis.ttl("ttl")).isBetween(50L, 100L);
        assertThat(redis.pexpiretime("deadline")).isEqualTo(deadline.toEpochMilli());
        other.set("default", "1");
        one.set("ttl", "1", ChronoUnit.FOREVER.getDuration());
        one.set("deadline", "1", Instant.MAX);
        assertThat(redis.keys("*")).hasSize(3).allMatch(key -> redis.ttl(key) == -1);
        one.set("default", "1", Duration.ZERO);
        one.set("ttl", "1", Instant.MIN);
        one.set("deadline", "1", Instant.now().minusSeconds(1));
        assertThat(redis.keys("*")).isEmpty();
    }

    /** Among so many the server takes long to find the key, and so to report it. Its answer is held back too. */
    @Test
    void copyEndsWithItsKeyWithoutANoticeAndWhateverTheLatency() throws Exception {
        redis.eval("for i = 1, 100000 do redis.call('SET', i, i, 'EX', 3600) end", ScriptOutputType.STATUS);
        Relay relay = closing(new Relay(server));
        NearCache<String, String> far = closing(builder(relay.port()).build());
        redis.set("a", "1", SetArgs.Builder.px(2000));
        Instant end = Instant.ofEpochMilli(redis.pexpiretime("a"));
        relay.gate.acquire();
        Future<String> slow = inThread(() -> far.get("a"));
        soon().until(() -> relay.gate.hasQueuedThreads() && Instant.now().isAfter(end.minusMillis(1400)));
        relay.gate.release();
        assertThat(slow.get()).isEqualTo("1");
        assertThat(far.stats().copies()).isEqualTo(1);
        relay.gate.acquire();
        soon().until(() -> Instant.now().isAfter(end.plusMillis(1)));
        long copies = far.stats().copies();
        relay.gate.release();
        assertThat(copies).isZero();
        assertThat(far.get("a")).isNull();
    }

    /** A server does not report the keys of a swapped database. */
    @Test
    void maximumLocalTtlEndsACopyWhoseChangeIsNotReported() {
        NearCache<String, String> brief = closing(
                builder(server.port).maximumLocalTtl(Duration.ofMillis(300)).build());
        redis.set("a", "1");
        awaitCopy(brief, "a", "1");
        redis.swapdb(0, 1);
        soon().until(() -> brief.get("a") == null);
    }

    /** The codec runs between an answer and its storing. There, the first time, it has a notice arrive and then goes on. */
    private NearCache<String, String> overtaken(Runnable change, Consumer<NearCache<String, String>> then) {
        AtomicReference<NearCache<String, String>> cache = new AtomicReference<>();
        StringCodec slow = new StringCodec(UTF_8) {
            @Override
            public String decodeValue(ByteBuffer bytes) {
                if (cache.get().stats().invalidations() == 0) {
                    change.run();
                    soon().until(() -> cache.get().stats().invalidations() > 0);
                    then.accept(cache.get());
                }
                return super.decodeValue(bytes);
            }
        };
        cache.set(closing(
                patient(NearCache.builder(client(server.port, TIMEOUT), slow)).build()));
        return cache.get();
    }

    private void assertOvertakenAnswerIsNotKept(Runnable change, String after) {
        NearCache<String, String> cache = overtaken(change, same -> {});
        redis.set("a", "1");
        assertThat(cache.get("a")).isEqualTo("1");
        assertThat(cache.get("a")).isEqualTo(after);
    }

    @Test
    void answerThatItsNoticeOvertakesIsNotKept() {
        assertOvertakenAnswerIsNotKept(() -> redis.set("a", "2"), "2");
    }

    /** The second caller joins a read whose answer is from before the flush. */
    @Test
    void answerThatIsOutdatedIsNotShared() throws Exception {
        List<Future<String>> late = new ArrayList<>();
        NearCache<String, String> cache = overtaken(redis::flushall, same -> late.add(join(() -> same.get("a"))));
        redis.set("a", "1");
        assertThat(cache.get("a")).isEqualTo("1");
        assertThat(late.get(0).get()).isNull();
    }

    @Test
    void flushEndsCopiesReadsAndLoads() {
        redis.set("b", "1");
        awaitCopy(one, "b", "1");
        assertOvertakenAnswerIsNotKept(redis::flushall, null);
        soon().until(() -> one.stats().copies() == 0);
        assertThat(one.get("b")).isNull();
        assertThat(one.get("c", key -> redis.flushall())).isEqualTo("OK");
        assertThat(one.get("c")).isNull();
    }

    @Test
    void instancesAgreeWithTheServerOnceWritesStop() throws Exception {
        assertAgreementAfterWrites(List.of(one, other), redis::get, 30);
    }

    @Test
    void exampleInTheDocsPrintsWhatItSays() throws Exception {
        String example = Files.readString(Path.of("../../docs/redis.md")).split("```(java)?", -1)[3];
        Path source = Files.writeString(folder.resolve("Example.java"), example.replace("6379", "" + server.port));
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process run = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), source.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(run.inputReader().lines())
                .isNotEmpty()
                .containsExactlyElementsOf(example.lines()
                        .filter(line -> line.contains("println"))
                        .map(line -> line.replaceFirst(".* // ", ""))
                        .toList());
        assertThat(run.waitFor()).isZero();
    }

    @Test
    void misuseIsNamed() {
        RedisClient old = client(server.port, TIMEOUT);
        NearCache<byte[], byte[]> arrays =
                closing(NearCache.builder(old, ByteArrayCodec.INSTANCE).build());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> arrays.get(new byte[1]))
                .withMessageContaining("byte[]");
        old.setOptions(
                ClientOptions.builder().protocolVersion(ProtocolVersion.RESP2).build());
        assertThatThrownBy(NearCache.builder(old, StringCodec.UTF8)::build).hasMessageContaining("RESP3");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder(server.port).heartbeat(Duration.ZERO))
                .withMessageContaining("heartbeat");
        assertThatNullPointerException().isThrownBy(() -> one.set("a", null)).withMessage("value");
        redis.lpush("list", "1");
        assertThatThrownBy(() -> one.get("list"))
                .isInstanceOf(RedisException.class)
                .hasMessageContaining("WRONGTYPE");
    }

    @Test
    void closingEndsConnectionsAndThreads() {
        one.set("a", "1");
        awaitCopy(one, "a", "1");
        one.close();
        other.close();
        assertThatIllegalStateException().isThrownBy(() -> one.get("a")).withMessageContaining("closed");
        soon().until(() -> redis.clientList().lines().count() == 1);
        soon().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("lapse-redis")));
    }
}
