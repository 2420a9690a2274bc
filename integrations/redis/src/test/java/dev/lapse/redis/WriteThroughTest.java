package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.cluster.SlotHash;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Tests loaders, and the claims that stop a load from overwriting a newer write or removal. */
class WriteThroughTest extends TwoCachesFixture {
    @Test
    void callersShareOneLoadWhichIsWrittenWithItsTtl() throws Exception {
        List<Thread> callers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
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
    void claimsHaveAFixedNameInTheKeysSlot() {
        cacheA.get("1", key -> {
            assertThat(redis.ttl("1:lapse-load{1}")).isBetween(500L, 600L);
            return null;
        });
        for (String key : List.of("", "a", "{a}b", "a{b", "a}b", "a{}b", "}{", "é")) {
            assertThat(SlotHash.getSlot(ClaimKeys.of(key.getBytes(UTF_8))))
                    .as(key)
                    .isEqualTo(SlotHash.getSlot(key.getBytes(UTF_8)));
        }
    }

    @Test
    void serverInvalidationDoesNotStartASecondLoad() throws Exception {
        List<Future<String>> joiners = new ArrayList<>();
        cacheA.get("a", key -> {
            redis.set(key, "brief");
            redis.del(key);
            eventually().until(() -> cacheA.stats().invalidations() > 0);
            joiners.add(joinLoad(() -> cacheA.get(key, same -> "second")));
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

    /** A loader that joined its own load would throw, so the inner calls succeed only if they start new loads. */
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
    void claimsAreNotTracked() {
        cacheA.get("a", key -> "1");
        awaitLocalHit(cacheA, "a", "1");
        assertThat(cacheA.stats().invalidations()).isEqualTo(1);
    }

    @Test
    void checkedExceptionOfALoaderInAnotherLanguageReachesTheCallerUnchanged() {
        IOException own = new IOException();
        assertThatThrownBy(() -> cacheA.get("a", key -> "" + Failures.<RuntimeException>throwUnchanged(own)))
                .isSameAs(own);
    }
}
