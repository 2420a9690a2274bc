package dev.lapse.benchmarks.migration;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.benchmarks.migration.MapCalls.Value;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Makes the same seeded random calls on the map views of Lapse and Caffeine, and compares their results, their entries
 * after each call, and their notifications. {@link ListedDifferencesTest} has the cases that this test must avoid.
 */
class MapViewComparisonTest {
    private static final int SEEDS = Integer.getInteger("comparison.seeds", 5);
    private static final int CALLS = 1000;

    /** Time moves in steps that hit deadlines exactly, and are longer than the second that Caffeine may be off by. */
    private static final Duration STEP = Duration.ofSeconds(10);

    private static final Duration TTL = STEP.multipliedBy(5);
    private static final Duration IDLE_TIMEOUT = STEP.multipliedBy(3);

    enum Expiration {
        NONE,
        TTL,
        IDLE_TIMEOUT,
        TTL_AND_IDLE_TIMEOUT,
        PER_VALUE
    }

    @ParameterizedTest
    @EnumSource
    void mapViewBehavesAsCaffeinesDoes(Expiration expiration) {
        for (int seed = 0; seed < SEEDS; seed++) {
            new Comparison(expiration).run(seed);
        }
    }

    private static final class Comparison {
        private final SharedClock clock = new SharedClock();
        private final Queue<String> expectedNotifications = new ConcurrentLinkedQueue<>();
        private final Queue<String> notifications = new ConcurrentLinkedQueue<>();
        private final com.github.benmanes.caffeine.cache.Cache<Integer, Value> caffeine;
        private final Cache<Integer, Value> lapse;
        private final Expiration expiration;

        Comparison(Expiration expiration) {
            this.expiration = expiration;
            Caffeine<Integer, Value> theirs = Caffeine.newBuilder()
                    .ticker(clock::nanos)
                    .executor(Runnable::run)
                    .removalListener((key, value, cause) -> expectedNotifications.add(
                            key + "=" + value + " " + cause.name().replace("EXPLICIT", "REMOVED")));
            CacheBuilder<Integer, Value> ours = Cache.<Integer, Value>builder()
                    .clock(clock)
                    .onRemoval((key, value, cause) -> notifications.add(key + "=" + value + " " + cause));
            if (expiration == Expiration.TTL || expiration == Expiration.TTL_AND_IDLE_TIMEOUT) {
                theirs.expireAfterWrite(TTL);
                ours.defaultTtl(TTL);
            }
            if (expiration == Expiration.IDLE_TIMEOUT || expiration == Expiration.TTL_AND_IDLE_TIMEOUT) {
                theirs.expireAfterAccess(IDLE_TIMEOUT);
                ours.idleTimeout(IDLE_TIMEOUT);
            }
            if (expiration == Expiration.PER_VALUE) {
                theirs.expireAfter(Expiry.writing(
                        (Integer key, Value value) -> Duration.between(clock.instant(), value.expiry())));
                ours.expiresAt((key, value) -> value.expiry());
            }
            caffeine = theirs.build();
            lapse = ours.build();
        }

        void run(int seed) {
            Random random = new Random(seed);
            for (int step = 0; step < CALLS; step++) {
                if (random.nextInt(4) == 0) {
                    advanceClock();
                }
                MapCalls calls = new MapCalls(random, clock, entries(caffeine.asMap()));
                List<String> names = calls.names();
                // Many of the calls remove entries, so extra writes keep the maps from being empty.
                String name = random.nextInt(5) == 0 ? "put" : names.get(random.nextInt(names.size()));
                String where = "seed " + seed + ", call " + step + ": " + name;
                assertEquals(calls.call(name, caffeine.asMap()), calls.call(name, lapse.asMap()), where);
                assertEquals(entries(caffeine.asMap()), entries(lapse.asMap()), "the entries after " + where);
            }
            caffeine.invalidateAll();
            lapse.close();
            lapse.cleanUp();
            assertEquals(sorted(expectedNotifications), sorted(notifications), "the notifications of seed " + seed);
            assertTrue(expiration == Expiration.NONE || notifications.stream().anyMatch(n -> n.endsWith("EXPIRED")));
        }

        /** Caffeine counts an expired entry until it has removed it, which even {@code cleanUp} may not do yet. */
        private void advanceClock() {
            clock.advance(STEP);
            for (int key = 0; key < MapCalls.KEYS; key++) {
                if (!caffeine.asMap().containsKey(key)) {
                    caffeine.invalidate(key);
                }
            }
        }

        /** Copies by iteration, which is not an access in either cache. */
        private static Map<Integer, Value> entries(Map<Integer, Value> map) {
            return new HashMap<>(map);
        }

        private static List<String> sorted(Queue<String> notifications) {
            return notifications.stream().sorted().toList();
        }
    }
}
