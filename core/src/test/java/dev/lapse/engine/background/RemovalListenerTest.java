package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.LoggedWarnings;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

class RemovalListenerTest extends CacheFixture {
    @Test
    void eachKindOfRemovalHasItsCause() {
        Cache<String, String> cache = bounded(2);
        cache.set("a", "1", ms(100));
        cache.set("a", "2", ms(200));
        cache.set("a", "3", ms(50));
        cache.set("b", "1");
        cache.set("c", "1");
        cache.remove("b");
        cache.clear();
        assertNotifications(cache, "a=1 REPLACED", "a=2 REPLACED", "a=3 EVICTED", "b=1 REMOVED", "c=1 REMOVED");
    }

    @Test
    void expiredValueLeavesAsExpiredWhicheverCallFindsIt() {
        var cache = unbounded();
        for (String key : new String[] {"get", "set", "zero", "remove", "clear"}) {
            cache.set(key, "1", ms(100));
        }
        clock.now = 100;
        cache.get("get");
        cache.set("set", "2");
        cache.set("zero", "2", ms(0));
        cache.remove("remove");
        cache.clear();
        cache.set("count", "1", ms(100));
        clock.now = 200;
        cache.count();
        assertNotifications(
                cache,
                "get=1 EXPIRED",
                "set=1 EXPIRED",
                "zero=1 EXPIRED",
                "zero=2 EXPIRED",
                "remove=1 EXPIRED",
                "clear=1 EXPIRED",
                "count=1 EXPIRED",
                "set=2 REMOVED");
    }

    @Test
    void writingTheSameInstanceAgainSendsNoNotification() {
        var cache = unbounded();
        String value = "1";
        cache.set("a", value, ms(100));
        cache.set("a", value, ms(200));
        cache.set("a", value, ms(50));
        assertNotifications(cache);
        cache.set("a", new String(value));
        assertNotifications(cache, "a=1 REPLACED");
    }

    @Test
    void listenerThatThrowsIsLoggedAndGetsTheNextNotification() {
        try (LoggedWarnings log = new LoggedWarnings()) {
            Cache<String, String> cache = build(this.<String, String>builder().onRemoval((key, value, cause) -> {
                notifications.add(value);
                throw new AssertionError(value);
            }));
            cache.set("a", "1");
            cache.set("a", "2");
            cache.remove("a");
            soon().untilAsserted(() -> assertThat(notifications).containsExactly("1", "2"));
            assertThat(log.failures()).extracting(Throwable::getMessage).containsExactly("1");
        }
    }

    @Test
    void listenerThatWritesToAnotherCacheObeysThatCachesBacklogLimit() {
        List<Runnable> neverRun = new ArrayList<>();
        Cache<String, String> second = cache(b -> b.maximumSize(1).executor(neverRun::add));
        Cache<String, String> first = cache(
                b -> b.maximumSize(1).executor(Runnable::run).onRemoval((key, value, cause) -> second.set(key, value)));
        for (int key = 0; key < 10_000; key++) {
            first.set("k" + key, "1");
        }
        assertThat(notifications).hasSizeGreaterThanOrEqualTo(9998 - 4096);
    }

    @Test
    void closeRunsNoListenerHoweverLongTheBacklog() {
        List<Runnable> neverRun = new ArrayList<>();
        Cache<String, String> cache = cache(b -> b.executor(neverRun::add));
        for (int key = 0; key < 10_000; key++) {
            cache.set("k" + key, "1");
        }
        cache.close();
        assertThat(notifications).isEmpty();
        assertThat(neverRun).hasSize(1);
    }

    @Test
    void writersDeliverNotificationsOnceTheBacklogIsFull() {
        Thread writer = Thread.currentThread();
        Semaphore gate = new Semaphore(0);
        AtomicInteger received = new AtomicInteger();
        Cache<String, Integer> cache = build(this.<String, Integer>builder().onRemoval((key, value, cause) -> {
            if (!Thread.currentThread().equals(writer)) {
                gate.acquireUninterruptibly();
            }
            received.incrementAndGet();
        }));
        try {
            for (int i = 0; i <= 20_000; i++) {
                cache.set("a", i);
                if (i == 4096) {
                    assertThat(received).hasValue(0);
                }
            }
            assertThat(20_000 - received.get()).isLessThanOrEqualTo(4097);
        } finally {
            gate.release(100_000);
        }
        soon().until(() -> received.get() == 20_000);
    }

    @Test
    void loggerThatThrowsLosesNoOtherNotification() {
        Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        AtomicInteger received = new AtomicInteger();
        Cache<Integer, Integer> cache =
                build(this.<Integer, Integer>builder().executor(tasks::add).onRemoval((key, value, cause) -> {
                    if (received.incrementAndGet() == 10) {
                        throw new AssertionError("expected by the test");
                    }
                }));
        fill(cache, 0, 1000);
        cache.clear();
        Logger logger = Logger.getLogger("dev.lapse");
        logger.setFilter(record -> {
            throw new IllegalStateException("expected by the test");
        });
        try {
            assertThatIllegalStateException().isThrownBy(tasks.remove()::run);
        } finally {
            logger.setFilter(null);
        }
        tasks.remove().run();
        assertThat(received).hasValue(1000);
    }

    @Test
    void oneTaskDeliversABoundedShareOfALongBacklog() {
        Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        Cache<Integer, Integer> cache = build(this.<Integer, Integer>builder().executor(tasks::add));
        fill(cache, 0, 10_000);
        cache.clear();
        notifications.clear();
        tasks.remove().run();
        assertThat(notifications).hasSizeBetween(1, 1024);
        assertThat(tasks).hasSize(1);
    }
}
