package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.cluster.SlotHash;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Loaders, and the claims that keep them from overwriting. */
class WriteThroughTest extends TwoInstances {
    @Test
    void callersShareOneLoadWhichIsWrittenWithItsTtl() throws Exception {
        List<Thread> callers = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            callers.add(new Thread(() -> one.get("a", key -> "second")));
        }
        String loaded = one.get("a", key -> {
            callers.forEach(Thread::start);
            soon().until(() -> callers.stream().allMatch(caller -> caller.getState() == Thread.State.TIMED_WAITING));
            assertThat(one.get("a")).isNull();
            return "first";
        });
        for (Thread caller : callers) {
            caller.join();
        }
        assertThat(loaded).isEqualTo("first");
        assertThat(other.get("a", key -> "third")).isEqualTo("first");
        assertThat(one.stats().loads()).isEqualTo(1);
        assertThat(redis.ttl("a")).isBetween(250L, 300L);
        assertThat(redis.keys("*")).containsExactly("a");
    }

    @Test
    void loadNeverOverwritesANewerWriteOrRemoval() {
        assertThat(one.get("a", key -> "stale " + redis.set(key, "newer"))).isEqualTo("newer");
        assertThat(one.get("b", key -> "stale " + other.remove(key))).isEqualTo("stale false");
        assertThat(one.get("c", key -> "stale " + one.remove(key))).isEqualTo("stale false");
        one.get("d", key -> {
            other.set(key, "newer");
            return "stale " + redis.del(key);
        });
        assertThat(redis.keys("*")).containsExactly("a");
    }

    @Test
    void loadThatFailsOrFindsNothingLeavesNothing() {
        assertThat(one.get("a", key -> null)).isNull();
        assertThatIllegalStateException()
                .isThrownBy(() -> one.get("a", key -> {
                    throw new IllegalStateException();
                }));
        assertThat(redis.keys("*")).isEmpty();
    }

    /** Instances of different releases must agree on these names. */
    @Test
    void claimsHaveAFixedNameInTheKeysSlot() {
        one.get("1", key -> {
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
    void noticeDoesNotStartASecondLoad() throws Exception {
        List<Future<String>> late = new ArrayList<>();
        one.get("a", key -> {
            redis.set(key, "brief");
            redis.del(key);
            soon().until(() -> one.stats().invalidations() > 0);
            late.add(join(() -> one.get(key, same -> "second")));
            return "first";
        });
        assertThat(late.get(0).get()).isEqualTo("first");
    }

    @Test
    void callersWhoJoinAnOutdatedLoadShareANewOne() throws Exception {
        List<Future<String>> late = new ArrayList<>();
        one.get("a", key -> {
            other.remove(key);
            for (int i = 0; i < 8; i++) {
                late.add(join(() -> one.get(key, same -> "fresh")));
            }
            return "stale";
        });
        for (Future<String> caller : late) {
            assertThat(caller.get()).isEqualTo("fresh");
        }
        assertThat(one.stats().loads()).isEqualTo(2);
    }

    /** A loader that asked for its own key would be refused, so these inner calls are loads of their own. */
    @Test
    void ownRemovalOrAFlushEndsTheSharingOfALoad() {
        assertThat(one.get("a", key -> {
                    one.remove(key);
                    return "stale " + one.get(key, same -> "fresh");
                }))
                .isEqualTo("fresh");
        assertThat(one.get("b", key -> {
                    long notices = one.stats().invalidations();
                    redis.flushall();
                    soon().until(() -> one.stats().invalidations() > notices);
                    return "stale " + one.get(key, same -> "fresh");
                }))
                .isEqualTo("fresh");
    }

    @Test
    void interruptedWaitForALoadThrowsAsLettuceDoes() {
        one.get("a", key -> {
            Future<String> waiter = inThread(() -> {
                Thread.currentThread().interrupt();
                return one.get(key, same -> "second");
            });
            assertThatThrownBy(waiter::get).hasCauseInstanceOf(RedisCommandInterruptedException.class);
            return "first";
        });
    }

    @Test
    void claimsAreNotTracked() {
        one.get("a", key -> "1");
        awaitCopy(one, "a", "1");
        assertThat(one.stats().invalidations()).isEqualTo(1);
    }
}
