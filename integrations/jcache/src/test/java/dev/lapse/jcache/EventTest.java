package dev.lapse.jcache;

import static javax.cache.expiry.Duration.ETERNAL;
import static javax.cache.expiry.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.event.CacheEntryEvent;
import javax.cache.event.CacheEntryListenerException;
import javax.cache.event.EventType;
import javax.cache.expiry.CreatedExpiryPolicy;
import javax.cache.expiry.ExpiryPolicy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventTest extends ManagerFixture {
    private final Queue<String> events = new ConcurrentLinkedQueue<>();

    private void record(CacheEntryEvent<?, ?> event) {
        events.add(event.getEventType() + " " + event.getValue());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void expiryEventArrivesOnAnIdleCache(boolean synchronous) {
        Cache<Integer, Integer> cache = cache(c -> c.setTtl(Duration.ofMillis(20)));
        listen(cache, synchronous, this::record);
        cache.put(1, 10);
        soon().until(() -> events.size() == 2);
        assertThat(events).containsExactly("CREATED 10", "EXPIRED 10");
    }

    @Test
    void entryCreatedWithZeroDurationGivesNoEvent() {
        Cache<Integer, Integer> cache = cacheWithExpiry(ZERO, ETERNAL);
        cache.put(1, 10);
        cache.putIfAbsent(2, 20);
        store(cache).cleanUp();
        cache.close();
        assertThat(events).isEmpty();
    }

    @Test
    void entryUpdatedWithZeroDurationExpiresOnce() {
        Cache<Integer, Integer> cache = cacheWithExpiry(ETERNAL, ZERO);
        cache.put(1, 10);
        cache.put(1, 11);
        assertThat(cache.containsKey(1)).isFalse();
        store(cache).cleanUp();
        cache.close();
        assertThat(events).containsExactly("CREATED 10", "UPDATED 11", "EXPIRED 11");
    }

    private record Lifetimes(
            javax.cache.expiry.Duration getExpiryForCreation,
            javax.cache.expiry.Duration getExpiryForUpdate,
            javax.cache.expiry.Duration getExpiryForAccess)
            implements ExpiryPolicy {}

    /** Returns a cache whose events are recorded. Closing it waits for them. */
    private Cache<Integer, Integer> cacheWithExpiry(
            javax.cache.expiry.Duration creation, javax.cache.expiry.Duration update) {
        Cache<Integer, Integer> cache =
                cache(c -> c.setExpiryPolicyFactory(() -> new Lifetimes(creation, update, null)));
        listen(cache, false, this::record);
        return cache;
    }

    @Test
    void entryIsNotServedAfterItsLifetime() {
        Cache<Integer, Long> cache = cache(c -> c.setTtl(Duration.ofMillis(2)));
        for (int round = 0; round < 100; round++) {
            cache.put(1, 0L);
            long latestDeadline = System.currentTimeMillis() + 2;
            for (long before = 0; before < latestDeadline; ) {
                before = System.currentTimeMillis();
                assertThat(cache.get(1) == null || before < latestDeadline).isTrue();
            }
        }
    }

    /** The listener keeps a copy of the cache, against which each event must make sense. */
    @ParameterizedTest
    @CsvSource({"true, false", "false, false", "true, true"})
    void eachKeysEventsArriveInOrderWhileWritesRaceWithExpiry(boolean synchronous, boolean insideLoader)
            throws Exception {
        Cache<Integer, Integer> cache = cache(c -> c.setExpiryPolicyFactory(
                CreatedExpiryPolicy.factoryOf(new javax.cache.expiry.Duration(TimeUnit.MILLISECONDS, 1))));
        Map<Integer, Integer> copy = new ConcurrentHashMap<>();
        AtomicInteger expirations = new AtomicInteger();
        listen(cache, synchronous, event -> {
            boolean leaves = event.getEventType() == EventType.REMOVED || event.getEventType() == EventType.EXPIRED;
            Integer old = leaves ? copy.remove(event.getKey()) : copy.put(event.getKey(), event.getValue());
            if (!Objects.equals(old, event.getOldValue())) {
                events.add(event.getEventType() + " from " + event.getOldValue() + " came after " + old);
            }
            expirations.addAndGet(event.getEventType() == EventType.EXPIRED ? 1 : 0);
        });
        dev.lapse.Cache<Integer, Integer> other = dev.lapse.Cache.builder().build();
        onThreads(4, thread -> {
            Random random = new Random(thread);
            for (int value = thread; expirations.get() < 3000 && events.isEmpty(); value += 4) {
                if (random.nextInt(100) == 0) {
                    cache.remove(random.nextInt(8));
                } else if (insideLoader) {
                    other.get(value, loaded -> {
                        cache.put(random.nextInt(8), loaded);
                        return null;
                    });
                } else {
                    cache.put(random.nextInt(8), value);
                }
            }
        });
        soon().until(() -> copy.isEmpty() || !events.isEmpty());
        assertThat(events).isEmpty();
    }

    @Test
    void synchronousListenerThatBlocksHoldsUpOnlyItsKey() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        listen(cache, true, event -> {
            if (event.getValue() == 10) {
                mayEnd.join();
            }
            record(event);
        });
        Future<?> first = startBlocked(() -> cache.put(1, 10));
        Future<?> second = startBlocked(() -> cache.put(1, 11));
        cache.put(2, 20);
        mayEnd.complete(null);
        first.get();
        second.get();
        assertThat(events).containsExactly("CREATED 20", "CREATED 10", "UPDATED 11");
    }

    @Test
    void synchronousListenersMayWriteTheirOwnAndEachOthersKeys() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        AtomicInteger inside = new AtomicInteger();
        listen(cache, true, event -> {
            record(event);
            if (event.getEventType() == EventType.CREATED) {
                inside.incrementAndGet();
                soon().until(() -> inside.get() == 2);
                cache.put(0, 1);
                cache.put(1, 1);
            }
        });
        onThreads(2, key -> cache.put(key, 0));
        assertThat(events)
                .containsExactly("CREATED 0", "CREATED 0", "UPDATED 1", "UPDATED 1", "UPDATED 1", "UPDATED 1");
    }

    @Test
    void synchronousListenersFailureReachesTheCallerAfterTheWrite() {
        Cache<Integer, Integer> cache = cache(c -> {});
        listen(cache, true, event -> {
            throw new ArithmeticException();
        });
        listen(cache, true, this::record);
        assertThatThrownBy(() -> cache.put(1, 10))
                .isInstanceOf(CacheEntryListenerException.class)
                .hasCauseInstanceOf(ArithmeticException.class);
        assertThat(cache.get(1)).isEqualTo(10);
        assertThat(events).containsExactly("CREATED 10");
    }

    @Test
    void writersWaitForAnAsynchronousListenerThatIsFarBehindAndCloseLosesNoEvent() throws Exception {
        Cache<Integer, Integer> cache = cache(c -> {});
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        listen(cache, false, event -> {
            mayEnd.join();
            record(event);
        });
        Future<?> writer = start(() -> IntStream.range(0, 6000)
                .filter(key -> cache.putIfAbsent(key, key))
                .count());
        soon().until(() -> store(cache).count() > 4096);
        soon().during(Duration.ofMillis(50)).until(() -> store(cache).count() < 4100);
        mayEnd.complete(null);
        writer.get();
        cache.close();
        assertThat(events.size()).isEqualTo(6000);
    }

    @Test
    void listenerMayWriteItsOwnKeyThousandsOfTimes() {
        Cache<Integer, Integer> cache = cache(c -> {});
        listen(cache, true, event -> {
            record(event);
            if (event.getEventType() == EventType.CREATED) {
                IntStream.range(1, 20_000).forEach(value -> cache.put(1, value));
            }
        });
        cache.put(1, 0);
        assertThat(events.size()).isEqualTo(20_000);
    }
}
