package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.engine.store.StoreValidator;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The part of the soak for a cache that releases its values: leases against every way to write, load and remove a
 * value, with a {@code loadTimeout} that some loads exceed.
 */
class LeaseSoakIT {
    private static final int THREADS = 16;
    private static final int KEYS = 200;
    private static final int TAGS = 10;
    private static final int MIN_USES = 20_000;
    private static final Duration TTL = Duration.ofMillis(20);
    private static final Duration LOAD_TIMEOUT = Duration.ofMillis(2);

    /** Refreshes that time out are logged. */
    @RegisterExtension
    final LogCapture log = new LogCapture();

    private final LongAdder created = new LongAdder();
    private final LongAdder released = new LongAdder();
    private final LongAdder releasedAgain = new LongAdder();
    private final LongAdder uses = new LongAdder();
    private final LongAdder timeouts = new LongAdder();

    /** Leases that stay open for a while, until some other thread takes their place. */
    private final AtomicReferenceArray<Lease<Resource>> held = new AtomicReferenceArray<>(64);

    /** Stops the other threads once one has failed. */
    private volatile boolean failed;

    @ParameterizedTest(name = "maximum weight {0}, {1}")
    @CsvSource({"100, LRU", "4000, ADAPTIVE"})
    @Timeout(value = 30, unit = TimeUnit.DAYS)
    void eachValueIsReleasedOnceAndNeverUnderALease(int maximum, Eviction policy) throws Exception {
        try (LoadingCache<Integer, Resource> loading = build(maximum, policy)) {
            Cache<Integer, Resource> cache = loading.cache();
            long end = System.nanoTime() + SoakIT.NANOS_PER_CONFIGURATION;
            Threads.run(THREADS, thread -> {
                while (!failed && !isOver(end)) {
                    stepOrTimeOut(loading, ThreadLocalRandom.current());
                }
            });
            Threads.await().until(() -> Threads.threadsNamed("lapse-loader") == 0);
            // Nothing here calls the cache, so the reaper alone must free the entries.
            Threads.await().until(() -> StoreValidator.validate(CacheFixture.store(cache)) == 0);
            for (int slot = 0; slot < held.length(); slot++) {
                useAndClose(held.get(slot));
            }
            Threads.await()
                    .untilAsserted(() ->
                            assertThat(released.sum()).as("values released").isEqualTo(created.sum()));
        }
        assertThat(releasedAgain.sum()).as("second releases").isZero();
        System.out.printf(
                "lease soak, maximum weight %,d, %s: %,d released, %,d uses, %,d timeouts%n",
                maximum, policy, released.sum(), uses.sum(), timeouts.sum());
    }

    /** A short run on a busy machine goes on until it has met what it is meant to test. */
    private boolean isOver(long end) {
        return System.nanoTime() - end >= 0 && timeouts.sum() > 0 && uses.sum() >= MIN_USES;
    }

    private LoadingCache<Integer, Resource> build(int maximum, Eviction policy) {
        return Cache.<Integer, Resource>builder()
                .clock(Clocks.monotonic())
                .eviction(policy)
                .maximumWeight(maximum, (key, value) -> value.hashCode() % 50 == 0 ? maximum + 1 : 1 + key % 3)
                .defaultTtl(TTL)
                .refreshAt(0.5)
                .loadTimeout(LOAD_TIMEOUT)
                .tags((key, value) -> List.of(key % TAGS))
                .onRelease((key, value) -> release(value))
                .build(key -> load());
    }

    private void stepOrTimeOut(LoadingCache<Integer, Resource> loading, Random random) {
        try {
            step(loading, random, random.nextInt(1 + random.nextInt(KEYS)));
        } catch (RuntimeException | Error failure) {
            if (!(failure instanceof CompletionException && failure.getCause() instanceof TimeoutException)) {
                failed = true;
                throw failure;
            }
            timeouts.increment();
        }
    }

    private void step(LoadingCache<Integer, Resource> loading, Random random, int key) {
        Cache<Integer, Resource> cache = loading.cache();
        switch (random.nextInt(16)) {
            case 0, 1, 2 -> useAndClose(cache.lease(key));
            case 3, 4 -> useAndClose(cache.lease(key, same -> load()));
            case 5 -> useAndClose(held.getAndSet(random.nextInt(held.length()), cache.lease(key, same -> load())));
            case 6 -> writeAgain(cache, key);
            case 7 -> cache.set(key, create(), Duration.ofMillis(random.nextInt(10)));
            case 8 -> {
                Resource offered = create();
                if (!cache.setIfAbsent(key, offered)) {
                    release(offered);
                }
            }
            case 9 -> cache.update(key, old -> use(old) && random.nextBoolean() ? old : create());
            case 10 ->
                cache.asMap().merge(key, create(), (old, given) -> use(old) && random.nextBoolean() ? old : given);
            case 11 -> useAndClose(loading.lease(key));
            case 12 -> {
                // Seldom, or the threads would spend the whole soak waiting for the pool to be scheduled.
                if (random.nextInt(20) == 0) {
                    loading.refresh(key).join();
                }
            }
            case 13 -> cache.setDeadline(key, Instant.EPOCH);
            case 14 -> cache.remove(key);
            default -> {
                if (random.nextInt(100) == 0) {
                    cache.tagged(key % TAGS).clear();
                } else if (random.nextInt(1000) == 0) {
                    cache.clear();
                }
            }
        }
    }

    private void writeAgain(Cache<Integer, Resource> cache, int key) {
        Lease<Resource> lease = cache.lease(key);
        if (lease != null) {
            cache.set(key, lease.value());
        }
        useAndClose(lease);
    }

    private Resource create() {
        created.increment();
        return new Resource();
    }

    private Resource load() {
        if (ThreadLocalRandom.current().nextInt(500) == 0) {
            LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(2 * LOAD_TIMEOUT.toNanos()));
        }
        return create();
    }

    private void useAndClose(Lease<Resource> lease) {
        try (lease) {
            use(lease == null ? null : lease.value());
        }
    }

    /** Returns false if there is no value. */
    private boolean use(Resource value) {
        if (value == null) {
            return false;
        }
        uses.increment();
        if (value.releases() > 0) {
            throw new AssertionError("a value was released while it was in use");
        }
        return true;
    }

    private void release(Resource value) {
        (value.beginRelease() ? released : releasedAgain).increment();
    }
}
