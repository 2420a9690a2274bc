package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.engine.store.StoreValidator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Keys that throw, change after they are stored, or all have the same hash. */
class HostileKeysTest {
    @RegisterExtension
    final LogCapture log = new LogCapture();

    private final CacheFixture clock = new CacheFixture();
    private final Random random = new Random(1);
    private boolean keysThrow;

    private static final class KeyFailure extends Error {
        private static final long serialVersionUID = 1;
    }

    /** A key whose hashes often collide, so that the map builds trees, and whose methods throw at random. */
    private final class Key implements Comparable<Key> {
        final int id;

        Key(int id) {
            this.id = id;
        }

        private void sometimesThrow() {
            if (keysThrow && random.nextInt(40) == 0) {
                throw new KeyFailure();
            }
        }

        @Override
        public int hashCode() {
            sometimesThrow();
            return id % 24;
        }

        @Override
        public boolean equals(Object other) {
            sometimesThrow();
            return other instanceof Key key && key.id == id;
        }

        @Override
        public int compareTo(Key other) {
            sometimesThrow();
            return Integer.compare(id, other.id);
        }
    }

    private <K> CacheBuilder<K, Integer> builder(long maximum) {
        CacheBuilder<K, Integer> builder =
                Cache.<K, Integer>builder().maximumSize(maximum).clock(clock);
        builder.settings.reaper = false;
        builder.settings.executor = Runnable::run;
        return builder;
    }

    @ParameterizedTest
    @CsvSource({"50, LRU", "50, ADAPTIVE", "9223372036854775807, LRU"})
    void keysThatThrowLeaveTheCacheConsistent(long maximum, Eviction policy) {
        Map<Integer, Integer> expected = new HashMap<>();
        Cache<Key, Integer> cache = this.<Key>builder(maximum)
                .eviction(policy)
                .onRemoval((key, value, cause) -> {
                    expected.remove(key.id, value);
                })
                .build();
        int failures = 0;
        for (int step = 1; step <= 30_000; step++) {
            int id = random.nextInt(400);
            clock.now = step;
            keysThrow = true;
            try {
                switch (random.nextInt(4)) {
                    case 0 -> cache.get(new Key(id));
                    case 1 -> cache.remove(new Key(id));
                    default -> {
                        cache.set(new Key(id), step, Duration.ofMillis(1 + random.nextInt(2000)));
                        expected.put(id, step);
                    }
                }
            } catch (KeyFailure expectedFailure) {
                failures++;
            }
            long count = cache.count();
            keysThrow = false;
            assertThat(count).as("count at step %d", step).isEqualTo(expected.size());
            assertThat(cache.get(new Key(id))).as("step %d", step).isEqualTo(expected.get(id));
        }
        assertThat(StoreValidator.validate(CacheFixture.store(cache))).isEqualTo(expected.size());
        assertThat(failures).isPositive();
        assertThat(log.messages)
                .hasSizeBetween(1, 10)
                .allMatch(message -> message.contains("hashCode or equals threw"));
    }

    @Test
    void mutatedKeyStillExpiresAndReleasesItsCapacity() {
        Cache<List<Integer>, Integer> cache = this.<List<Integer>>builder(1).build();
        List<Integer> key = new ArrayList<>(List.of(1));
        cache.set(key, 1, Duration.ofMillis(100));
        key.add(2);
        clock.now = 100;
        assertThat(cache.count()).isZero();
        key.remove(1);
        assertThat(cache.get(key)).isNull();
        cache.set(key, 2);
        assertThat(cache.get(key)).isEqualTo(2);
        assertThat(StoreValidator.validate(CacheFixture.store(cache))).isEqualTo(1);
    }

    @Test
    void hundredThousandKeysWithOneHash() throws Exception {
        List<String> keys = IntStream.range(1 << 17, (1 << 17) + 100_000)
                .mapToObj(
                        bits -> Integer.toBinaryString(bits).replace("0", "Aa").replace("1", "BB"))
                .toList();
        assertThat(keys.stream().map(String::hashCode).distinct()).hasSize(1);
        Cache<String, Integer> cache = this.<String>builder(100_000).build();
        Threads.run(4, thread -> {
            for (int i = thread; i < keys.size(); i += 4) {
                cache.set(keys.get(i), i, Duration.ofMillis(1 + i % 2));
            }
        });
        assertThat(cache.count()).isEqualTo(100_000);
        clock.now = 1;
        assertThat(cache.count()).isEqualTo(50_000);
        assertThat(IntStream.range(0, keys.size()).filter(i -> (cache.get(keys.get(i)) == null) != (i % 2 == 0)))
                .isEmpty();
        StoreValidator.validate(CacheFixture.store(cache));
    }
}
