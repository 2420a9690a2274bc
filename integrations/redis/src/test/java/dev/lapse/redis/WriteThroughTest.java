package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.KeyValue;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests loaders, and the claims that stop a load from overwriting a newer write or removal. */
class WriteThroughTest extends TwoCachesFixture {
    @Test
    void callersShareOneLoadWhichIsWrittenWithItsTtl() throws Exception {
        List<Thread> callers = new ArrayList<>();
        for (int i = 0; i < 64; i++) {
            callers.add(new Thread(() -> cacheA.get("a", key -> "second")));
        }
        String loaded = cacheA.get("a", key -> {
            callers.forEach(Thread::start);
            eventually().until(() -> callers.stream().allMatch(caller -> caller.getState() == Thread.State.WAITING));
            assertThat(cacheA.get("a")).isNull();
            return "first";
        });
        for (Thread caller : callers) {
            caller.join();
        }
        assertThat(loaded).isEqualTo("first");
        assertThat(cacheB.get("a", key -> "third")).isEqualTo("first");
        assertThat(cacheA.stats().loads()).isEqualTo(1);
        assertThat(redis.ttl("a")).isBetween(250L, 300L);
        assertThat(redis.keys("*")).containsExactly("a");
    }

    @Test
    void loadNeverOverwritesANewerWriteOrRemoval() {
        assertThat(cacheA.get("a", key -> "stale " + redis.set(key, "newer"))).isEqualTo("newer");
        assertThat(cacheA.get("b", key -> "stale " + cacheB.remove(key))).isEqualTo("stale false");
        assertThat(cacheA.get("c", key -> "stale " + cacheA.remove(key))).isEqualTo("stale false");
        cacheA.get("d", key -> {
            cacheB.set(key, "newer");
            return "stale " + redis.del(key);
        });
        assertThat(redis.keys("*")).containsExactly("a");
    }

    @Test
    void loadThatFailsOrFindsNothingLeavesNothing() {
        assertThat(cacheA.get("a", key -> null)).isNull();
        assertThatIllegalStateException()
                .isThrownBy(() -> cacheA.get("a", key -> {
                    throw new IllegalStateException();
                }));
        assertThat(redis.keys("*")).isEmpty();
    }

    /** Instances of different releases must agree on these names. */
    @Test
    void claimsHaveFixedNamesInTheKeysSlot() {
        var names =
                client(server.port, TIMEOUT).connect(ByteArrayCodec.INSTANCE).sync();
        cacheA.get("1", key -> {
            assertThat(names.scan().getKeys())
                    .allSatisfy(name -> assertThat(names.ttl(name)).isBetween(500L, 600L))
                    .map(HexFormat.of()::formatHex)
                    .containsExactlyInAnyOrder(
                            HexFormat.of().formatHex("1:lapse-load{1}".getBytes(UTF_8)),
                            HexFormat.of().formatHex("1:lapse-load".getBytes(UTF_8)) + "ff306409");
            return null;
        });
        Stream<String> unclosed = IntStream.range(0, 300).mapToObj(number -> "{" + number);
        Stream.concat(unclosed, Stream.of("", "a", "{a}b", "a}b", "a{}b", "}{", "é"))
                .forEach(key -> cacheA.get(key, same -> {
                    assertThat(names.scan().getKeys())
                            .map(SlotHash::getSlot)
                            .hasSize(2)
                            .containsOnly(SlotHash.getSlot(key.getBytes(UTF_8)));
                    return null;
                }));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "p:"})
    void keyThatIsNamedLikeAnothersClaimsWorksAndLeavesThatKeyAlone(String prefix) {
        NearCacheBuilder<String, String> builder = builder(server.port).loadOnce(TIMEOUT);
        NearCache<String, String> cache =
                closeAfterTest((prefix.isEmpty() ? builder : builder.keyPrefix(prefix)).build());
        List<String> found = new ArrayList<>();
        cache.get("tea", key -> {
            String claims = redis.keys("*{*}").get(0).substring(prefix.length());
            found.addAll(List.of(claims, claims + ":lock"));
            assertThat(cache.getAll(found)).isEmpty();
            return null;
        });
        found.forEach(odd -> cache.set(odd, "own"));
        assertThat(cache.get("tea", key -> "stale " + cacheB.remove(prefix + key)))
                .isEqualTo("stale false");
        assertThat(cache.get("tea", key -> "loaded")).isEqualTo("loaded");
        assertThat(redis.get(prefix + "tea")).isEqualTo("loaded");
        cache.remove("tea");
        for (String odd : found) {
            awaitLocalHit(cache, odd, "own");
            redis.del(prefix + odd);
            eventually().until(() -> cache.get(odd) == null);
        }
    }

    @Test
    void loaderMayAskForItsOwnKeyAndTheOuterResultIsStored() {
        assertThat(cacheA.get("a", key -> "outer of " + cacheA.get(key, same -> "inner")))
                .isEqualTo("outer of inner");
        assertThat(cacheA.getAsync(
                                "b",
                                key -> cacheA.getAsync(key, same -> completedFuture("inner"))
                                        .thenApply(inner -> "outer of " + inner))
                        .join())
                .isEqualTo("outer of inner");
        assertThat(redis.mget("a", "b")).map(KeyValue::getValue).containsOnly("outer of inner");
    }

    @Test
    void callerThatWaitsTakesOverWhenTheLoadingCallerIsInterrupted() throws Exception {
        List<Future<String>> joiners = new ArrayList<>();
        assertThatThrownBy(() -> cacheA.get("a", key -> {
                    joiners.add(joinLoad(() -> cacheA.get(key, same -> "second")));
                    Thread.currentThread().interrupt();
                    return "first";
                }))
                .isInstanceOf(RedisCommandInterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(joiners.get(0).get()).isEqualTo("second");
    }

    @Test
    void serverInvalidationDoesNotStartASecondLoad() throws Exception {
        NearCache<String, String> cache =
                closeAfterTest(builder(server.port).keyPrefix("p:").build());
        List<Future<String>> joiners = new ArrayList<>();
        cache.get("a", key -> {
            redis.set("p:" + key, "brief");
            redis.del("p:" + key);
            eventually().until(() -> cache.stats().invalidations() > 0);
            joiners.add(joinLoad(() -> cache.get(key, same -> "second")));
            return "first";
        });
        assertThat(joiners.get(0).get()).isEqualTo("first");
    }

    @Test
    void callersWhoJoinAnInvalidatedLoadShareANewLoad() throws Exception {
        List<Future<String>> joiners = new ArrayList<>();
        cacheA.get("a", key -> {
            cacheB.remove(key);
            for (int i = 0; i < 8; i++) {
                joiners.add(joinLoad(() -> cacheA.get(key, same -> "fresh")));
            }
            return "stale";
        });
        for (Future<String> caller : joiners) {
            assertThat(caller.get()).isEqualTo("fresh");
        }
        assertThat(cacheA.stats().loads()).isEqualTo(2);
    }

    /** An inner call that took part in the outer load would not store its result. */
    @Test
    void callAfterALocalRemovalOrAFlushStartsANewLoad() {
        assertThat(cacheA.get("a", key -> {
                    cacheA.remove(key);
                    return "stale " + cacheA.get(key, same -> "fresh");
                }))
                .isEqualTo("fresh");
        assertThat(cacheA.get("b", key -> {
                    long invalidationsBefore = cacheA.stats().invalidations();
                    redis.flushall();
                    eventually().until(() -> cacheA.stats().invalidations() > invalidationsBefore);
                    return "stale " + cacheA.get(key, same -> "fresh");
                }))
                .isEqualTo("fresh");
    }

    @Test
    void interruptedWaitForALoadThrowsAsLettuceDoes() {
        cacheA.get("a", key -> {
            Future<String> waiter = inThread(() -> {
                Thread.currentThread().interrupt();
                return cacheA.get(key, same -> "second");
            });
            assertThatThrownBy(waiter::get).hasCauseInstanceOf(RedisCommandInterruptedException.class);
            return "first";
        });
    }

    @Test
    void checkedExceptionOfALoaderInAnotherLanguageReachesTheCallerUnchanged() {
        IOException own = new IOException();
        assertThatThrownBy(() -> cacheA.get("a", key -> WriteThroughTest.<RuntimeException>throwUnchecked(own)))
                .isSameAs(own);
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> String throwUnchecked(Throwable failure) throws T {
        throw (T) failure;
    }
}
