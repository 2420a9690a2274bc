package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Tests reads, writes, and the expiry and invalidation of local copies. */
@SuppressWarnings("UnnecessaryStringBuilder") // It stands for any mutable type.
class NearCacheTest extends TwoCachesFixture {
    @Test
    void secondReadIsLocalAndAbsenceIsNotKept() {
        redis.set("a", "1");
        redis.set("empty", "");
        redis.configResetstat();
        assertThat(List.of(cacheA.get("a"), cacheA.get("a"), cacheA.get("empty")))
                .containsExactly("1", "1", "");
        assertThat(cacheA.get("b")).isNull();
        assertThat(cacheA.get("b")).isNull();
        NearCacheStats stats = cacheA.stats();
        assertThat(List.of(stats.localHits(), stats.serverHits(), stats.misses(), stats.copies()))
                .containsExactly(1L, 2L, 2L, 2L);
        assertThat(redis.info("commandstats")).contains("cmdstat_get:calls=2,");
    }

    /** A value that starts with "mutable" is decoded to a mutable type. */
    private NearCacheBuilder<String, Object> withMutableValues() {
        RedisCodec<String, Object> codec = new RedisCodec<>() {
            @Override
            public String decodeKey(ByteBuffer bytes) {
                return StringCodec.UTF8.decodeKey(bytes);
            }

            @Override
            public ByteBuffer encodeKey(String key) {
                return StringCodec.UTF8.encodeKey(key);
            }

            @Override
            public Object decodeValue(ByteBuffer bytes) {
                String text = StringCodec.UTF8.decodeValue(bytes);
                return text.startsWith("mutable") ? new StringBuilder(text) : text;
            }

            @Override
            public ByteBuffer encodeValue(Object value) {
                return StringCodec.UTF8.encodeValue(value.toString());
            }
        };
        return NearCache.builder(client(server.port, TIMEOUT), codec);
    }

    @Test
    void eachCallerGetsItsOwnValueUnlessThatIsImmutableOrSharingIsAskedFor() throws Exception {
        NearCache<String, Object> cache = closeAfterTest(withMutableValues().build());
        CompletableFuture<Object> row = new CompletableFuture<>();
        List<CompletableFuture<Object>> loads = List.of(
                cache.getAsync("a", key -> row), cache.getAsync("a", key -> row), cache.getAsync("a", key -> row));
        row.complete(new StringBuilder("mutable"));
        List<Object> values =
                new ArrayList<>(loads.stream().map(CompletableFuture::join).toList());
        values.addAll(List.of(
                cache.get("a"),
                cache.get("a"),
                cache.get("a", RedisFixture::mustNotLoad),
                cache.getAsync("a").get(),
                cache.getAll(List.of("a")).get("a")));
        assertThat(values)
                .doesNotHaveDuplicates()
                .allMatch(value -> value.toString().equals("mutable"));
        assertThat(cache.stats().localHits()).isPositive();

        redis.set("b", "text");
        assertThat(cache.get("b")).isSameAs(cache.get("b"));
        NearCache<String, Object> sharing =
                closeAfterTest(withMutableValues().shareValues().build());
        assertThat(sharing.get("a")).isSameAs(sharing.get("a"));
    }

    @Test
    void anotherClientsWriteInvalidatesTheCopyEvenAfterALocalWrite() {
        cacheA.set("a", "1");
        awaitLocalHit(cacheA, "a", "1");
        cacheA.set("a", "2");
        awaitLocalHit(cacheA, "a", "2");
        cacheB.set("a", "3");
        awaitLocalHit(cacheA, "a", "3");
        redis.del("a");
        eventually().until(() -> cacheA.get("a") == null);
    }

    @Test
    void ownWriteIsSeenByTheNextRead() {
        for (int i = 0; i < 300; i++) {
            cacheA.set("a", "" + i);
            assertThat(cacheA.get("a")).isEqualTo("" + i);
            assertThat(cacheA.remove("a")).isTrue();
            assertThat(cacheA.get("a")).isNull();
        }
        assertThat(cacheA.remove("a")).isFalse();
    }

    @Test
    void lifetimesReachTheServerAndValuesAreStoredUnchanged() {
        cacheA.set("default", "é");
        cacheA.set("ttl", "1", Duration.ofSeconds(100));
        Instant deadline = Instant.now().plusSeconds(50);
        cacheA.set("deadline", "1", deadline);
        assertThat(redis.get("default")).isEqualTo("é");
        assertThat(redis.ttl("default")).isBetween(250L, 300L);
        assertThat(redis.ttl("ttl")).isBetween(50L, 100L);
        Instant before = Instant.now();
        Duration left = Duration.ofMillis(redis.pttl("deadline"));
        assertThat(deadline)
                .isBetween(
                        before.plus(left).minusMillis(2),
                        Instant.now().plus(left).plusMillis(2));
        cacheB.set("default", "1");
        cacheA.set("ttl", "1", ChronoUnit.FOREVER.getDuration());
        cacheA.set("deadline", "1", Instant.MAX);
        assertThat(redis.keys("*")).hasSize(3).allMatch(key -> redis.ttl(key) == -1);
        cacheA.set("default", "1", Duration.ZERO);
        cacheA.set("ttl", "1", Instant.MIN);
        cacheA.set("deadline", "1", Instant.now().minusSeconds(1));
        assertThat(redis.keys("*")).isEmpty();
    }

    /**
     * With 100,000 other keys, the server is slow to find the expired key and to report it. The proxy also delays the
     * reply to the read, which must not extend the copy's lifetime.
     */
    @Test
    void copyExpiresWithItsKeyDespiteLatencyAndWithoutAnInvalidation() throws Exception {
        redis.eval("for i = 1, 100000 do redis.call('SET', i, i, 'EX', 3600) end", ScriptOutputType.STATUS);
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        NearCache<String, String> proxied =
                closeAfterTest(builder(proxy.port()).keyPrefix("p:").build());
        Instant end = Instant.now().plusSeconds(2);
        redis.set("p:a", "1", SetArgs.Builder.pxAt(end));
        eventually().until(() -> proxied.stats().invalidations() == 1);
        proxy.replyGate.acquire();
        Future<String> slow = inThread(() -> proxied.get("a"));
        eventually()
                .until(() -> proxy.replyGate.hasQueuedThreads() && Instant.now().isAfter(end.minusMillis(1400)));
        proxy.replyGate.release();
        assertThat(slow.get()).isEqualTo("1");
        assertThat(proxied.stats().copies()).isEqualTo(1);
        proxy.replyGate.acquire();
        eventually().until(() -> Instant.now().isAfter(end.plusMillis(1)));
        long copies = proxied.stats().copies();
        proxy.replyGate.release();
        assertThat(copies).isZero();
        assertThat(proxied.get("a")).isNull();
    }

    /** A server does not report the keys of a swapped database. */
    @Test
    void maximumLocalTtlExpiresACopyWhoseChangeIsNotReported() {
        NearCache<String, String> shortLived = closeAfterTest(
                builder(server.port).maximumLocalTtl(Duration.ofMillis(300)).build());
        redis.set("a", "1");
        awaitLocalHit(shortLived, "a", "1");
        redis.swapdb(0, 1);
        eventually().until(() -> shortLived.get("a") == null);
    }

    /**
     * Returns a cache whose first read is invalidated after its reply has arrived but before it is cached. The codec
     * runs at that point, so it makes the change, waits for the invalidation, and then runs {@code afterInvalidation}.
     */
    private NearCache<String, String> cacheInvalidatedDuringFirstRead(
            Runnable change, Consumer<NearCache<String, String>> afterInvalidation) {
        AtomicReference<NearCache<String, String>> cache = new AtomicReference<>();
        StringCodec slow = new StringCodec(UTF_8) {
            @Override
            public String decodeValue(ByteBuffer bytes) {
                if (cache.get().stats().invalidations() == 0) {
                    change.run();
                    eventually().until(() -> cache.get().stats().invalidations() > 0);
                    afterInvalidation.accept(cache.get());
                }
                return super.decodeValue(bytes);
            }
        };
        cache.set(closeAfterTest(withLongIntervals(NearCache.builder(client(server.port, TIMEOUT), slow))
                .build()));
        return cache.get();
    }

    private void assertStaleReplyIsNotCached(Runnable change, String after) {
        NearCache<String, String> cache = cacheInvalidatedDuringFirstRead(change, same -> {});
        redis.set("a", "1");
        assertThat(cache.get("a")).isEqualTo("1");
        assertThat(cache.get("a")).isEqualTo(after);
    }

    @Test
    void replyThatIsInvalidatedBeforeItIsCachedIsDiscarded() {
        assertStaleReplyIsNotCached(() -> redis.set("a", "2"), "2");
    }

    /** The second caller joins a read whose reply was sent before the flush. */
    @Test
    void staleReplyIsNotSharedWithALaterCaller() throws Exception {
        List<Future<String>> joiners = new ArrayList<>();
        NearCache<String, String> cache =
                cacheInvalidatedDuringFirstRead(redis::flushall, same -> joiners.add(joinLoad(() -> same.get("a"))));
        redis.set("a", "1");
        assertThat(cache.get("a")).isEqualTo("1");
        assertThat(joiners.get(0).get()).isNull();
    }

    @Test
    void flushInvalidatesCopiesReadsAndLoads() {
        redis.set("b", "1");
        awaitLocalHit(cacheA, "b", "1");
        assertStaleReplyIsNotCached(redis::flushall, null);
        eventually().until(() -> cacheA.stats().copies() == 0);
        assertThat(cacheA.get("b")).isNull();
        assertThat(cacheA.get("c", key -> redis.flushall())).isEqualTo("OK");
        assertThat(cacheA.get("c")).isNull();
    }

    @Test
    void instancesAgreeWithTheServerOnceWritesStop() throws Exception {
        assertAgreementAfterWrites(List.of(cacheA, cacheB), redis::get, 30);
    }

    @Test
    @Tag("long")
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
    void misuseIsReportedWithItsCause() {
        NearCache<byte[], byte[]> arrays =
                closeAfterTest(NearCache.builder(client(server.port, TIMEOUT), ByteArrayCodec.INSTANCE)
                        .build());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> arrays.get(new byte[1]))
                .withMessageContaining("byte[]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder(server.port).heartbeat(Duration.ZERO))
                .withMessageContaining("heartbeat");
        assertThatNullPointerException().isThrownBy(() -> cacheA.set("a", null)).withMessage("value");
        redis.lpush("list", "1");
        assertThatThrownBy(() -> cacheA.get("list"))
                .isInstanceOf(RedisException.class)
                .hasMessageContaining("WRONGTYPE");
    }

    @Test
    void closeReleasesConnectionsAndThreads() {
        cacheA.set("a", "1");
        awaitLocalHit(cacheA, "a", "1");
        cacheA.close();
        cacheB.close();
        assertThatIllegalStateException().isThrownBy(() -> cacheA.get("a")).withMessageContaining("closed");
        eventually().until(() -> redis.clientList().lines().count() == 1);
        eventually()
                .until(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("lapse-redis")));
    }
}
