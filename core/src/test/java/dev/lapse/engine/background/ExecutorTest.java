package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class ExecutorTest extends CacheFixture {
    @Test
    void listenerRunsOnTheUsersExecutor() {
        Queue<Runnable> tasks = new ArrayDeque<>();
        Cache<String, String> cache = cache(b -> b.executor(tasks::add));
        cache.set("a", "1");
        cache.remove("a");
        assertThat(notifications).isEmpty();
        tasks.remove().run();
        assertThat(notifications).containsExactly("a=1 REMOVED");
    }

    @Test
    void executorThatRefusesFailsNoWriteAndLosesNoNotification() {
        Cache<String, String> cache = cache(b -> b.executor(task -> {
            throw new RejectedExecutionException("expected by the test");
        }));
        cache.set("a", "1");
        cache.set("a", "2");
        assertNotifications(cache, "a=1 REPLACED");
    }

    @Test
    void reaperNeverCallsTheUsersExecutor() {
        Queue<String> callers = new ConcurrentLinkedQueue<>();
        CacheBuilder<String, String> builder = this.<String, String>builder().executor(task -> {
            callers.add(Thread.currentThread().getName());
            task.run();
        });
        withReaper(builder);
        build(builder).set("a", "1", ms(1));
        clock.now = 1;
        soon().until(() -> notifications.contains("a=1 EXPIRED"));
        assertThat(callers).containsOnly("lapse-listener");
    }

    @Test
    void listenerOnTheCallingThreadMayCauseALongChainOfNotifications() {
        AtomicReference<Cache<Integer, Integer>> self = new AtomicReference<>();
        self.set(build(this.<Integer, Integer>builder().executor(Runnable::run).onRemoval((key, value, cause) -> {
            if (value < 100_000) {
                self.get().set(key, value + 2);
            }
        })));
        self.get().set(0, 0);
        self.get().set(0, 1);
        assertThat(self.get().get(0)).isEqualTo(100_001);
    }

    @Test
    void listenerOnTheCallingThreadMayLoadTheKeysOfALoadThatEvicted() {
        AtomicReference<Cache<String, String>> self = new AtomicReference<>();
        self.set(cache(b -> b.maximumSize(2)
                .executor(Runnable::run)
                .onRemoval((key, value, cause) -> notifications.add(self.get().get("b", same -> "again")))));
        self.get().set("x", "0");
        self.get().set("y", "0");
        self.get().getAll(List.of("a", "b"), keys -> Map.of("a", "1", "b", "2"));
        assertThat(notifications).containsExactly("2", "2");
    }
}
