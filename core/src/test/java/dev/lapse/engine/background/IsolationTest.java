package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One sick cache harms no other. */
@Timeout(60)
class IsolationTest extends CacheFixture {
    private final CompletableFuture<String> recovery = new CompletableFuture<>();

    /** A key whose {@code equals} hangs. Two of them have the same hash, so writing the second hangs under the lock. */
    private final class HangingKey {
        volatile boolean compared;

        @Override
        public boolean equals(Object other) {
            // The first comparison is made without the lock.
            if (compared) {
                recovery.join();
            }
            compared = true;
            return this == other;
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    @AfterEach
    void recover() {
        recovery.complete("recovered");
    }

    private void assertAnotherCacheExpiresAndNotifies() {
        cache(CacheFixture::withReaper).set("healthy", "1", ms(1));
        clock.advance(1);
        soon().until(() -> notifications.contains("healthy=1 EXPIRED"));
    }

    @Test
    void segmentThatStaysLockedStopsNeitherOtherSegmentsNorOtherCaches() throws Exception {
        Cache<Object, String> sick = build(withReaper(withSegments(builder(), 4)));
        HangingKey first = new HangingKey();
        int elsewhere = IntStream.range(0, 100)
                .filter(key -> segmentIndexOf(sick, key) != segmentIndexOf(sick, first))
                .findFirst()
                .orElseThrow();
        sick.set(first, "stuck", ms(1));
        sick.set(elsewhere, "free", ms(2));
        Call<String> holder = Call.blocked(() -> {
            sick.set(new HangingKey(), "holder");
            return "done";
        });
        clock.now = 1;
        assertAnotherCacheExpiresAndNotifies();
        soon().until(() -> notifications.contains(elsewhere + "=free EXPIRED"));
        assertThat(notifications).hasSize(2);
        recover();
        holder.result();
        soon().until(() -> notifications.size() == 3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void listenersThatHangDelayNoOtherCache(boolean sameThreadExecutor) {
        AtomicInteger hanging = new AtomicInteger();
        for (int i = 0; i < 20; i++) {
            Cache<String, String> sick = cache(b -> withReaper(sameThreadExecutor ? b.executor(Runnable::run) : b)
                    .onRemoval((key, value, cause) -> {
                        hanging.incrementAndGet();
                        recovery.join();
                    }));
            IntStream.rangeClosed(1, 10).forEach(ttl -> sick.set("k" + ttl, "1", ms(ttl)));
        }
        for (int tick = 0; tick < 10; tick++) {
            notifications.clear();
            assertAnotherCacheExpiresAndNotifies();
        }
        soon().untilAsserted(() ->
                assertThat(hanging).as("one thread for each sick cache").hasValue(20));
    }

    @Test
    void refreshesThatHangDelayNoOtherCache() {
        Cache<String, String> sick = cache(b -> b.defaultTtl(ms(100)).refreshAt(0.5));
        Cache<String, String> healthy = cache(b -> b.defaultTtl(ms(100)).refreshAt(0.5));
        IntStream.range(0, 5000).forEach(key -> sick.set("k" + key, "old"));
        healthy.set("a", "old");
        clock.now = 50;
        IntStream.range(0, 5000).forEach(key -> sick.get("k" + key, same -> recovery.join()));
        healthy.get("a", key -> "new");
        soon().until(() -> "new".equals(healthy.get("a")));
    }
}
