package dev.lapse;

import static dev.lapse.OutOfMemoryConfiguration.BACKGROUND_THREADS;
import static dev.lapse.OutOfMemoryFixture.ABSENT;
import static dev.lapse.OutOfMemoryFixture.PRESENT;

import dev.lapse.OutOfMemoryFixture.Value;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.StoreValidator;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** Checks an {@link OutOfMemoryFixture} after its call, once the heap has space again. */
final class OutOfMemoryChecks {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final OutOfMemoryFixture fixture;
    private final OutOfMemoryConfiguration configuration;
    private final OutOfMemoryCall call;
    private final Cache<Integer, Value> cache;
    private final Value offered;
    private final Throwable thrown;

    OutOfMemoryChecks(OutOfMemoryFixture fixture) {
        this.fixture = fixture;
        configuration = fixture.configuration;
        call = fixture.call;
        cache = fixture.cache;
        offered = fixture.offered;
        thrown = fixture.thrown();
    }

    /** Checks every promise, given what the cache holds without the call and after a call that succeeds. */
    void checkAll(Map<Integer, Entry<Integer, Instant>> before, Map<Integer, Entry<Integer, Instant>> after) {
        check(thrown == null || isOutOfMemory(thrown), "the call threw something else");
        validate();
        fixture.completeStage();
        await(() -> fixture.futures.stream().allMatch(CompletableFuture::isDone), "a caller's future never completes");
        checkContents(before, after);
        checkLease();
        if (call == OutOfMemoryCall.LOWER_MAXIMUM) {
            checkAndRestoreMaximum();
        }
        if (call.locksKey()) {
            checkKeysAreUnlocked();
        }
        if (call.isRefresh()) {
            checkRefreshIsRetried();
        }
        if (call != OutOfMemoryCall.CLOSE) {
            checkNothingIsLoading();
            checkExpiry();
            checkCapacity();
        }
        cache.close();
        check(validate() == 0, "entries remain after closing");
        for (Value value : fixture.values) {
            checkNotifiedAndReleased(value);
        }
    }

    private static boolean isOutOfMemory(Throwable failure) {
        return failure != null && (failure instanceof OutOfMemoryError || isOutOfMemory(failure.getCause()));
    }

    private long validate() {
        return StoreValidator.validate(fixture.store());
    }

    private boolean succeeded() {
        return thrown == null
                && !call.mayFailSilently()
                && fixture.futures.stream().noneMatch(CompletableFuture::isCompletedExceptionally);
    }

    private void checkContents(
            Map<Integer, Entry<Integer, Instant>> before, Map<Integer, Entry<Integer, Instant>> after) {
        Map<Integer, Entry<Integer, Instant>> actual = fixture.contents();
        List<?> found = List.of("found", actual, "before", before, "after a success", after);
        boolean succeeded = succeeded();
        boolean storesArgument =
                offered.wasStored && !offered.wasHandedOver && !call.isRefresh() && call != OutOfMemoryCall.MAP_MERGE;
        check(thrown == null || !storesArgument || !fixture.releases, "a write threw but kept the value");
        boolean mayEvict = before.size() == configuration.maximum() || call == OutOfMemoryCall.LOWER_MAXIMUM;
        Set<Integer> keys = new TreeSet<>(before.keySet());
        keys.addAll(after.keySet());
        check(keys.containsAll(actual.keySet()), "a key has appeared", found);
        for (Integer key : keys) {
            Entry<Integer, Instant> held = actual.get(key);
            boolean eitherVictim = mayEvict && before.containsKey(key) && (held == null || !after.containsKey(key));
            boolean unchanged = !succeeded && Objects.equals(held, before.get(key));
            check(eitherVictim || unchanged || Objects.equals(held, after.get(key)), "wrong key", key, found);
        }
        check(!mayEvict || actual.size() >= Math.min(before.size() - 1, after.size()), "too many left", found);
        // A load whose caller has failed may still be running on a pool's thread.
        await(() -> cache.count() == fixture.contents().size(), "wrong count", found);
        if (!call.isRefresh()) {
            for (Entry<Integer, Instant> held : actual.values()) {
                Value value = fixture.values.get(held.getKey());
                check(
                        value.notifications.get() + value.releases.get() == 0,
                        "announced while still in the cache",
                        value);
            }
        }
    }

    private void checkLease() {
        if (fixture.lease != null) {
            check(
                    call == OutOfMemoryCall.CLOSE_LEASE
                            || fixture.lease.value().releases.get() == 0,
                    "released while leased");
            fixture.lease.close();
        }
    }

    private void checkAndRestoreMaximum() {
        long original = new OutOfMemoryFixture(configuration, call).cache.maximum();
        long maximum = cache.maximum();
        check(maximum == original / 3 || (thrown != null && maximum == original), "wrong maximum", maximum);
        cache.setMaximum(original);
    }

    /** It takes another thread, as the thread that holds a key's lock may compute the key again. */
    private void checkKeysAreUnlocked() {
        Thread other = new Thread(() -> {
            cache.asMap().compute(PRESENT, fixture.toNull);
            cache.asMap().compute(ABSENT, fixture.toNull);
        });
        other.start();
        await(() -> !other.isAlive(), "a key is still locked");
    }

    /** A refresh that ends late postpones the retry, so the clock moves on, but stays short of the deadline. */
    private void checkRefreshIsRetried() {
        Value retried = fixture.newValue();
        Function<Integer, Value> loader = key -> {
            retried.wasStored = true;
            return retried;
        };
        long start = System.nanoTime();
        BooleanSupplier refreshed = () -> {
            fixture.now = Math.min(700 + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) / 10, 999);
            try (Lease<Value> lease = cache.lease(PRESENT, loader)) {
                return lease.value() == offered || lease.value() == retried;
            }
        };
        await(refreshed, "the entry is never refreshed");
        offered.wasStored |= cache.peek(PRESENT) == offered;
    }

    private void checkNothingIsLoading() {
        // Absent markers would answer for the loader.
        fixture.advance(call == OutOfMemoryCall.LOAD_NOTHING ? 1000 : 0);
        for (Integer key : List.of(ABSENT, ABSENT + 1)) {
            CompletableFuture<Value> future = load(key);
            await(future::isDone, "left loading", key);
            check(future.join() != null, "loads nothing", key);
            future.join().wasStored = true;
        }
    }

    /** A lease on a key that was left loading never returns, which the watchdog of {@link OutOfMemoryRun} reports. */
    private CompletableFuture<Value> load(Integer key) {
        if (!fixture.releases) {
            return cache.getAsync(key, k -> CompletableFuture.completedFuture(fixture.storedValue()));
        }
        try (Lease<Value> lease = cache.lease(key, k -> fixture.storedValue())) {
            return CompletableFuture.completedFuture(lease == null ? null : lease.value());
        }
    }

    private void checkExpiry() {
        // The earliest deadline so far wakes the reaper, which would otherwise take a second to see the clock jump.
        cache.set(ABSENT + 2, fixture.storedValue(), Duration.ofMillis(1));
        long lasting = cache.asMap().keySet().stream()
                .map(fixture::read)
                .filter(entry -> entry != null && entry.deadline() == Deadlines.NEVER)
                .count();
        fixture.advance(100_000);
        if (configuration == BACKGROUND_THREADS) {
            await(() -> validate() == lasting, "the reaper does not expire the entries");
        }
        check(cache.count() == lasting && validate() == lasting, "the count is wrong after all deadlines");
    }

    private void checkCapacity() {
        cache.clear();
        for (int inserted = 1; inserted <= 2 * configuration.maximum(); inserted++) {
            cache.set(inserted, fixture.storedValue());
            long count = cache.count();
            check(count == Math.min(inserted, configuration.maximum()), "wrong count after inserts", count, inserted);
        }
        validate();
    }

    private void checkNotifiedAndReleased(Value value) {
        boolean hadExpired = value == offered && call == OutOfMemoryCall.OVERWRITE_WITH_PAST_DEADLINE && thrown == null;
        boolean mayNotify = configuration.hasListener() && (value.wasStored || value.wasHandedOver || hadExpired);
        // A call that fails may have had no memory for the notification of a value that it did not store.
        boolean notifies = mayNotify && (value.wasStored || succeeded());
        boolean releases = fixture.releases && (value.wasStored || value.wasHandedOver);
        await(
                () -> (!notifies || value.notifications.get() > 0) && (!releases || value.releases.get() > 0),
                "never notified or released",
                value);
        // A write that throws leaves its value to the caller. Any other call may have taken the value over.
        boolean mayRelease = releases || thrown == null || call == OutOfMemoryCall.MAP_MERGE;
        check(value.notifications.get() <= (mayNotify ? 1 : 0), "notified too often", value);
        check(value.releases.get() <= (mayRelease ? 1 : 0), "released too often", value);
    }

    /** Any cache may use another thread: the shared pool takes a task if the executor runs out of memory. */
    static void await(BooleanSupplier condition, Object... otherwise) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            check(System.nanoTime() - start < PATIENCE_NANOS, otherwise);
            LockSupport.parkNanos(100_000);
        }
    }

    static void check(boolean condition, Object... otherwise) {
        if (!condition) {
            throw new AssertionError(Arrays.toString(otherwise));
        }
    }
}
