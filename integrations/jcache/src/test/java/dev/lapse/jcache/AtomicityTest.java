package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.expiry.CreatedExpiryPolicy;
import javax.cache.integration.CacheWriterException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call that changes or loads a key runs alone on that key, and changes nothing if it fails. */
class AtomicityTest extends ManagerFixture {
    private final MapSource source = new MapSource();

    @Test
    void processorRunsOnceAndAloneAmongAllKindsOfWrites() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        cache.put(0, 0);
        AtomicInteger runs = new AtomicInteger();
        onThreads(6, thread -> {
            for (int done = 0; done < 5000; ) {
                if (thread % 2 == 0) {
                    done += cache.<Integer>invoke(0, (entry, none) -> {
                        runs.incrementAndGet();
                        entry.setValue(entry.getValue() + 1);
                        return 1;
                    });
                } else {
                    int seen = cache.get(0);
                    done += cache.replace(0, seen, seen + 1) ? 1 : 0;
                }
            }
        });
        assertThat(cache.get(0)).isEqualTo(30_000);
        assertThat(runs).hasValue(15_000);
    }

    @Test
    void onlyWritesOfItsKeyWaitForAProcessor() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        cache.put(0, 1);
        CompletableFuture<Integer> result = new CompletableFuture<>();
        Future<?> slow = startBlocked(() -> cache.invoke(0, (entry, none) -> {
            entry.setValue(99);
            entry.setValue(result.join());
            return null;
        }));
        Future<?> write = startBlocked(() -> assertThat(cache.getAndPut(0, 3)).isEqualTo(2));
        IntStream.range(1, 1000).forEach(key -> cache.put(key, key));
        assertThat(cache.get(0)).isOne();
        result.complete(2);
        slow.get();
        write.get();
    }

    @Test
    void everyWaiterGetsItsTurnAndKeepsItsInterrupt() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        List<Future<?>> calls = new ArrayList<>();
        calls.add(startBlocked(() -> cache.invoke(0, (entry, none) -> mayEnd.join())));
        for (int key = 1; key <= 20; key++) {
            Map<Integer, Integer> entries = Map.of(0, 0, key, key);
            calls.add(startBlocked(() -> cache.putAll(entries)));
            calls.add(startBlocked(() -> {
                Thread.currentThread().interrupt();
                cache.put(0, 0);
                assertThat(Thread.interrupted()).isTrue();
            }));
        }
        mayEnd.complete(null);
        for (Future<?> call : calls) {
            call.get();
        }
        assertThat(store(cache).count()).isEqualTo(21);
    }

    @Test
    void cycleIsFoundThroughAKeyThatHasChangedHands() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        CompletableFuture<Void> mayGoOn = new CompletableFuture<>();
        Future<?> first = startBlocked(() -> cache.invoke(0, (entry, none) -> mayEnd.join()));
        Future<?> second = startBlocked(() -> cache.invoke(0, (entry, none) -> {
            mayGoOn.join();
            return cache.getAndPut(1, 1);
        }));
        Future<?> third = startBlocked(() -> cache.invoke(1, (entry, none) -> cache.getAndPut(0, 0)));
        mayEnd.complete(null);
        first.get();
        mayGoOn.complete(null);
        assertThatThrownBy(second::get).hasMessageContaining("for ever");
        third.get();
    }

    @Test
    void processorsThatNeedEachOthersKeysFailInsteadOfHanging() {
        Cache<Integer, Integer> cache = cache(c -> {});
        AtomicInteger inside = new AtomicInteger();
        assertThatThrownBy(() -> onThreads(
                        2,
                        key -> cache.invoke(key, (entry, none) -> {
                            inside.incrementAndGet();
                            soon().until(() -> inside.get() == 2);
                            return cache.getAndPut(1 - key, key);
                        })))
                .hasMessageContaining("for ever");
    }

    @Test
    void writerThatThrowsLeavesTheCacheUnchangedAndSendsNoEvent() {
        Cache<Integer, Integer> cache = cache(source::attachTo);
        cache.put(-1, 1);
        List<Object> events = new ArrayList<>();
        listen(cache, true, events::add);
        List<Runnable> calls = List.of(
                () -> cache.put(-1, -1),
                () -> cache.putIfAbsent(2, -1),
                () -> cache.getAndPut(-1, -1),
                () -> cache.replace(-1, -1),
                () -> cache.replace(-1, 1, -1),
                () -> cache.putAll(Map.of(-1, -1)),
                () -> cache.remove(-1),
                () -> cache.remove(-1, 1),
                () -> cache.getAndRemove(-1),
                cache::removeAll,
                () -> cache.invoke(-1, (entry, none) -> {
                    entry.remove();
                    return null;
                }));
        for (Runnable call : calls) {
            assertThatThrownBy(call::run).isInstanceOf(CacheWriterException.class);
            assertThat(store(cache).asMap()).isEqualTo(Map.of(-1, 1));
        }
        assertThat(events).isEmpty();
    }

    @Test
    void cacheAndSourceAgreeAfterRacingSingleAndBulkCalls() throws Exception {
        Cache<Integer, Integer> cache = cache(source::attachTo);
        onThreads(4, thread -> {
            Random random = new Random(thread);
            for (int i = 0; i < 20_000; i++) {
                int key = random.nextInt(6);
                int other = (key + 1 + random.nextInt(5)) % 6;
                int value = random.nextInt(1000) - 50;
                try {
                    switch (random.nextInt(7)) {
                        case 0 -> cache.put(key, value);
                        case 1 -> cache.putAll(Map.of(key, value, other, i));
                        case 2 -> cache.remove(key);
                        case 3 -> cache.removeAll(Set.of(key, other));
                        case 4 -> cache.getAll(Set.of(key, other));
                        case 5 -> store(cache).asMap().remove(key);
                        default ->
                            assertThat(cache.<Boolean>invoke(
                                            key,
                                            (entry, none) -> Objects.equals(entry.getValue(), source.rows.get(key))))
                                    .isTrue();
                    }
                } catch (CacheWriterException refused) {
                    assertThat(value).isNegative();
                }
            }
        });
    }

    @Test
    void callersThatMissTogetherCauseOneLoad() throws Exception {
        Cache<Integer, Integer> cache = cache(source::attachTo);
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        source.rows.put(1, 10);
        source.afterReading = mayEnd::join;
        Future<?> first = startBlocked(() -> assertThat(cache.get(1)).isEqualTo(10));
        Future<?> second =
                startBlocked(() -> assertThat(cache.getAll(Set.of(1))).isEqualTo(Map.of(1, 10)));
        mayEnd.complete(null);
        first.get();
        second.get();
        assertThat(source.loads).hasValue(1);
    }

    @Test
    void loadThatAClearOvertakesIsNotStored() {
        Cache<Integer, Integer> cache = cache(source::attachTo);
        source.rows.put(1, 10);
        source.afterReading = cache::clear;
        assertThat(cache.get(1)).isEqualTo(10);
        assertThat(cache.containsKey(1)).isFalse();
    }

    @Test
    void boundIsNeverExceededAndEvictionsAreCounted() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> c.setMaximumSize(50).setStatisticsEnabled(true));
        onThreads(
                4,
                thread -> IntStream.range(0, 5000).forEach(i -> {
                    cache.put(4 * i + thread, i);
                    assertThat(store(cache).count()).isLessThanOrEqualTo(50);
                }));
        ObjectName bean =
                new ObjectName("javax.cache:type=CacheStatistics,CacheManager=lapse.default,Cache=" + cache.getName());
        assertThat(ManagementFactory.getPlatformMBeanServer().getAttribute(bean, "CacheEvictions"))
                .isEqualTo(20_000 - store(cache).count());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void processorDoesNotBringBackAnEntryThatWentWhileItRan(boolean cleared) {
        Cache<Integer, Integer> cache = cache(
                c -> c.setExpiryPolicyFactory(CreatedExpiryPolicy.factoryOf(javax.cache.expiry.Duration.ONE_HOUR)));
        cache.put(1, 5);
        cache.invoke(1, (entry, none) -> {
            entry.setValue(entry.getValue() + 1);
            if (cleared) {
                cache.clear();
            } else {
                expire(cache, 1);
            }
            return null;
        });
        assertThat(cache.get(1)).isNull();
    }

    @SuppressWarnings("unchecked")
    private static void expire(Cache<Integer, ?> cache, int key) {
        ((dev.lapse.Cache<Integer, ?>) store(cache)).setDeadline(key, Instant.EPOCH);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void bulkCallLetsALoaderReadAnotherOfItsKeys(int key) throws Exception {
        Cache<Integer, Integer> cache = cache(source::attachTo);
        CompletableFuture<Void> mayRead = new CompletableFuture<>();
        source.afterReading = () -> {
            source.afterReading = () -> {};
            mayRead.join();
            cache.get(1 - key);
        };
        Future<?> load = startBlocked(() -> cache.get(key));
        Future<?> removal = startBlocked(() -> cache.removeAll(Set.of(0, 1)));
        mayRead.complete(null);
        load.get();
        removal.get();
        assertThat(source.loads).hasValue(2);
    }
}
