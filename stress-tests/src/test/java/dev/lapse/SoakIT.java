package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.lapse.engine.store.StoreValidator;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Every operation from many threads, on a real clock with the real reaper. The soak has its own JVM and a small heap.
 */
class SoakIT implements InstantSource {
    /** Seven here, two in {@link LeaseSoakIT} and one in {@link CrowdSoakIT}. */
    private static final int CONFIGURATIONS = 10;

    static final long NANOS_PER_CONFIGURATION =
            TimeUnit.SECONDS.toNanos(Long.getLong("soak.seconds", 18)) / CONFIGURATIONS;

    private static final int THREADS = 16;
    private static final int SAMPLES = 6;
    private static final long HEAP_SLACK = 4 << 20;
    private static final long NOT_READ = Long.MIN_VALUE;
    private static final int MIN_WEIGHT = 4;

    /** In milliseconds. The default TTL of a cache with every option, and the longest that a set asks for. */
    private static final int TTL = 48;

    /** The ways to store a value for the default TTL; see {@link #loadOrUpdate}. */
    private static final int LOADS_AND_UPDATES = 6;

    private final InstantSource time = Clocks.monotonic();
    private final ThreadLocal<long[]> firstReading = ThreadLocal.withInitial(() -> new long[1]);

    /** The values that the listener must hear of, whether or not the cache could store them. */
    private final LongAdder given = new LongAdder();

    private final LongAdder notified = new LongAdder();
    private final LongAdder withoutDeadline = new LongAdder();
    private final LongAdder hits = new LongAdder();
    private final AtomicReference<String> badNotification = new AtomicReference<>();
    private boolean everyOption;

    /** A cached value, with the range in which its deadline is known to lie. */
    private static final class Token {
        final int key;
        final AtomicBoolean notified = new AtomicBoolean();
        boolean withoutDeadline;
        volatile long earliest = Long.MIN_VALUE;
        final AtomicLong latest = new AtomicLong(Long.MAX_VALUE);

        Token(int key) {
            this.key = key;
        }

        void expiresBy(long time) {
            latest.accumulateAndGet(time, Math::min);
        }
    }

    /** Remembers the reading that a set's lifetime counts from, so that the test knows each deadline exactly. */
    @Override
    public long millis() {
        long now = time.millis();
        long[] first = firstReading.get();
        if (first[0] == NOT_READ) {
            first[0] = now;
        }
        return now;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(millis());
    }

    @ParameterizedTest(name = "maximum {0}, {1}, every option {2}")
    @CsvSource({
        "100, LRU, false",
        "100, ADAPTIVE, false",
        "4000, LRU, false",
        "4000, ADAPTIVE, false",
        "4000, LRU, true",
        "4000, ADAPTIVE, true",
        "9223372036854775807, LRU, false"
    })
    @Timeout(value = 30, unit = TimeUnit.DAYS)
    void contractHolds(long maximum, Eviction policy, boolean everyOption) {
        this.everyOption = everyOption;
        // The limit depends on the soak's length, so the annotation cannot give it.
        assertTimeoutPreemptively(
                Duration.ofNanos(NANOS_PER_CONFIGURATION).plusMinutes(2), () -> soak(maximum, policy));
    }

    private void soak(long maximum, Eviction policy) throws Exception {
        long nanos = NANOS_PER_CONFIGURATION / SAMPLES;
        int keys = (int) Math.min(maximum, 4000) * 3;
        List<Long> heap = new ArrayList<>();
        try (Cache<Integer, Token> cache = build(maximum, policy)) {
            for (int sample = 0; sample < SAMPLES; sample++) {
                long end = System.nanoTime() + nanos;
                Threads.run(THREADS, thread -> {
                    while (System.nanoTime() - end < 0) {
                        step(cache, ThreadLocalRandom.current(), keys, maximum);
                        if (everyOption) {
                            stepOfOptions(cache, ThreadLocalRandom.current(), keys);
                            stepOfHotKeys(cache, ThreadLocalRandom.current());
                        }
                    }
                });
                if (!everyOption) {
                    // The waits below retry a failed validation until the entries have expired, which would hide
                    // damage. With every option, a background refresh may still be writing.
                    StoreValidator.validate(CacheFixture.store(cache));
                }
                heap.add(Threads.liveBytes());
            }
            if (everyOption) {
                Threads.await().until(() -> Threads.threadsNamed("lapse-loader") == 0);
                assertThat(cache.stats().writes()).isBetween(1L, given.sum());
            }
            // Nothing here calls the cache, so the reaper alone must free all that can expire.
            Threads.await()
                    .untilAsserted(() -> assertThat(StoreValidator.validate(CacheFixture.store(cache)))
                            .isEqualTo(everyOption ? 0 : withoutDeadline.sum()));
            Threads.await()
                    .untilAsserted(() -> assertThat(StoreValidator.validate(CacheFixture.store(cache)) + notified.sum())
                            .as("values present and notifications")
                            .isEqualTo(given.sum()));
        }
        Threads.await().until(() -> notified.sum() == given.sum());
        assertThat(badNotification.get()).isNull();
        assertThat(hits.sum()).isPositive();
        assertThat(heap.get(SAMPLES - 1)).as("live bytes %s", heap).isLessThan(Collections.min(heap) + HEAP_SLACK);
        System.out.printf(
                "soak, maximum %,d, %s: %,d given, %,d hits, live bytes %s%n",
                maximum, policy, given.sum(), hits.sum(), heap);
    }

    private Cache<Integer, Token> build(long maximum, Eviction policy) {
        CacheBuilder<Integer, Token> builder =
                Cache.<Integer, Token>builder().clock(this).eviction(policy).onRemoval(this::onRemoval);
        if (!everyOption) {
            return builder.maximumSize(maximum).build();
        }
        return builder.maximumWeight(maximum, (key, token) -> MIN_WEIGHT + token.hashCode() % 3)
                .defaultTtl(Duration.ofMillis(TTL))
                .idleTimeout(Duration.ofMillis(30))
                .jitter(0.1)
                .refreshAt(0.5)
                .absentTtl(Duration.ofMillis(5))
                .tags((key, token) -> List.of(key % 500, token.hashCode() % 500))
                .recordStats()
                .build();
    }

    private void stepOfOptions(Cache<Integer, Token> cache, Random random, int keys) {
        int key = random.nextInt(1 + random.nextInt(keys));
        int choice = random.nextInt(LOADS_AND_UPDATES + 2);
        long before = time.millis();
        if (choice < LOADS_AND_UPDATES) {
            loadOrUpdate(cache, key, choice);
        } else if (choice == LOADS_AND_UPDATES) {
            cache.tagged(key % 500).entries().forEach((same, token) -> check(token, same, before));
        } else if (random.nextInt(100) == 0) {
            cache.tagged(key % 500).clear();
        } else {
            cache.setDeadline(key, Instant.EPOCH);
        }
    }

    /**
     * Other values are overwritten or evicted long before their deadlines. The values of these few negative keys are
     * read so often that they reach theirs, where a late read can be seen.
     */
    private void stepOfHotKeys(Cache<Integer, Token> cache, Random random) {
        int way = random.nextInt(LOADS_AND_UPDATES);
        int key = -10 * (way + 1);
        long before = time.millis();
        Token token = cache.get(key);
        check(token, key, before);
        if (token == null) {
            loadOrUpdate(cache, key, way);
        } else if (way == 0 && random.nextInt(10) == 0) {
            update(cache, key);
        }
    }

    private void loadOrUpdate(Cache<Integer, Token> cache, int key, int way) {
        long before = time.millis();
        switch (way) {
            case 0 -> update(cache, key);
            case 1 -> check(cache.get(key, this::load), key, before);
            case 2 ->
                check(
                        cache.getAsync(key, same -> CompletableFuture.completedFuture(load(same)))
                                .join(),
                        key,
                        before);
            case 3 ->
                cache.getAll(
                                List.of(key, key + 1),
                                missing -> missing.stream().collect(Collectors.toMap(same -> same, this::give)))
                        .forEach((same, token) -> check(token, same, before));
            case 4 -> given.add(cache.setIfAbsent(key, new Token(key)) ? 1 : 0);
            default -> check(cache.asMap().put(key, give(key)), key, before);
        }
    }

    /** An update keeps the old value's deadline. If its function runs again, only the last result is the cache's. */
    private void update(Cache<Integer, Token> cache, int key) {
        long before = time.millis();
        cache.update(key, old -> {
            check(old, key, before);
            Token token = isInSource(key) ? new Token(key) : null;
            if (old != null && token != null) {
                token.expiresBy(old.latest.get());
            }
            return token;
        });
        given.add(isInSource(key) ? 1 : 0);
    }

    private static boolean isInSource(int key) {
        return key % 7 != 0;
    }

    private Token load(int key) {
        return isInSource(key) ? give(key) : null;
    }

    private Token give(int key) {
        given.increment();
        return new Token(key);
    }

    private void step(Cache<Integer, Token> cache, Random random, int keys, long maximum) {
        int key = random.nextInt(1 + random.nextInt(keys));
        int choice = random.nextInt(100_000);
        long before = time.millis();
        if (choice < 50_000) {
            check(cache.get(key), key, before);
        } else if (choice < 95_000) {
            set(cache, key, random.nextInt(TTL + 2) - 2, choice % 10);
        } else if (choice < 99_000) {
            check(cache.remove(key), key, before);
        } else if (choice < 99_999) {
            assertThat(cache.count()).isBetween(0L, everyOption ? maximum / MIN_WEIGHT : Math.min(maximum, keys));
        } else {
            cache.clear();
        }
    }

    private void set(Cache<Integer, Token> cache, int key, long ttl, int kind) {
        Token token = give(key);
        long[] reading = firstReading.get();
        long deadline = Long.MAX_VALUE;
        reading[0] = NOT_READ;
        if (kind == 0) {
            token.withoutDeadline = true;
            withoutDeadline.increment();
            cache.set(key, token);
        } else if (kind < 5) {
            deadline = time.millis() + ttl;
            token.expiresBy(deadline);
            cache.set(key, token, Instant.ofEpochMilli(deadline));
        } else {
            cache.set(key, token, Duration.ofMillis(ttl));
            deadline = reading[0] + ttl;
        }
        token.earliest = deadline;
        token.expiresBy(deadline);
    }

    private void check(Token token, int key, long askedAt) {
        if (token != null) {
            hits.increment();
            long latest = token.latest.get();
            if (token.key != key || askedAt >= latest) {
                throw new AssertionError("key " + key + " at " + askedAt + " gave the value of " + token.key
                        + " that had expired by " + latest);
            }
            if (everyOption) {
                // Whichever call or refresh stored the token has done so by now, for the default TTL at most.
                token.expiresBy(time.millis() + TTL);
            }
        }
    }

    private void onRemoval(Integer key, Token token, RemovalCause cause) {
        long earliest = token.earliest;
        if (token.notified.getAndSet(true) || token.key != key) {
            badNotification.set("a second notification, or one for another key: " + cause);
        } else if (cause == RemovalCause.EXPIRED && time.millis() < earliest && !everyOption) {
            badNotification.set("expired early");
        }
        if (token.withoutDeadline) {
            withoutDeadline.decrement();
        }
        notified.increment();
    }
}
