package dev.lapse;

import static dev.lapse.OutOfMemoryConfiguration.TAG;
import static dev.lapse.OutOfMemoryFixture.ABSENT;
import static dev.lapse.OutOfMemoryFixture.BULK_KEYS;
import static dev.lapse.OutOfMemoryFixture.EARLY_DEADLINE;
import static dev.lapse.OutOfMemoryFixture.EXPIRES_EARLY;
import static dev.lapse.OutOfMemoryFixture.PRESENT;

import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;

/**
 * The calls that {@link OutOfMemoryTest} makes on a full heap, each after a preparation if it needs one.
 *
 * <p>The collector frees what a call allocated earlier and no longer needs, which lets later allocations succeed. The
 * calls named AFTER_FUNCTION or AFTER_LOADER therefore fill the heap only when the cache calls the test's function.
 * The calls named LOADING or FORCED are those of a {@link LoadingCache}.
 */
@SuppressWarnings("ImmutableEnumChecker") // The steps have no state.
enum OutOfMemoryCall {
    FIRST_INSERT(f -> f.cache.set(ABSENT, f.offered, Constants.SOON)),
    INSERT(f -> f.cache.set(ABSENT, f.offered)),
    INSERT_WITH_TTL(f -> f.cache.set(ABSENT, f.offered, Constants.MINUTE)),
    INSERT_AND_EVICT(OutOfMemoryFixture::fillToMaximum, f -> f.cache.set(ABSENT, f.offered)),
    INSERT_AND_EXPIRE(
            f -> {
                f.fillToMaximum();
                f.passEarlyDeadline();
            },
            f -> f.cache.set(ABSENT, f.offered)),
    OVERWRITE_IN_PLACE(f -> f.cache.set(PRESENT, f.offered)),
    OVERWRITE_WITH_EARLIER_DEADLINE(f -> f.cache.set(PRESENT, f.offered, Constants.SOON)),
    OVERWRITE_WITH_PAST_DEADLINE(f -> f.cache.set(PRESENT, f.offered, Instant.EPOCH)),
    OVERWRITE_EXPIRED(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.set(EXPIRES_EARLY, f.offered)),
    SET_IF_ABSENT(f -> f.cache.setIfAbsent(ABSENT, f.offered)),
    UPDATE(f -> f.cache.update(PRESENT, f.function)),
    UPDATE_AFTER_FUNCTION(f -> f.cache.update(ABSENT, f.function)),
    UPDATE_WITH_TTL(f -> f.cache.update(PRESENT, f.function, Constants.MINUTE)),
    MAP_FIRST_COMPUTE(f -> f.cache.asMap().compute(PRESENT, f.remapping)),
    MAP_COMPUTE(OutOfMemoryFixture::createKeyLocks, f -> f.cache.asMap().compute(PRESENT, f.remapping)),
    MAP_COMPUTE_AFTER_FUNCTION(f -> f.cache.asMap().compute(ABSENT, f.remapping)),
    MAP_COMPUTE_TO_NULL(OutOfMemoryFixture::createKeyLocks, f -> f.cache.asMap().compute(PRESENT, f.toNull)),
    MAP_PUT(f -> f.cache.asMap().put(PRESENT, f.offered)),
    MAP_REPLACE(f -> f.cache.asMap().replace(PRESENT, f.offered)),
    MAP_MERGE(OutOfMemoryFixture::createKeyLocks, f -> f.cache.asMap().merge(PRESENT, f.offered, f.toSecond)),
    MAP_COMPUTE_IF_ABSENT(f -> f.cache.asMap().computeIfAbsent(ABSENT, f.function)),
    MAP_REMOVE_KEYS(f -> f.cache.asMap().keySet().removeIf(f.anyKey)),
    SET_DEADLINE(f -> f.cache.setDeadline(PRESENT, Constants.SOON)),
    REMOVE(f -> f.cache.remove(PRESENT)),
    REMOVE_ALL(f -> f.cache.removeAll(BULK_KEYS)),
    REMOVE_IF(f -> f.cache.removeIf(f.anyEntry)),
    REMOVE_IF_WHILE_LOADING(OutOfMemoryFixture::startAsyncLoad, f -> f.cache.removeIf(f.anyEntry)),
    LOWER_MAXIMUM(f -> f.cache.setMaximum(f.cache.maximum() / 3)),
    READ(f -> f.now = EARLY_DEADLINE / 2, f -> f.cache.entry(PRESENT)),
    READ_EXPIRED(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.get(EXPIRES_EARLY)),
    READ_ALL(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.getAll(BULK_KEYS)),
    PEEK_EXPIRED(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.peek(EXPIRES_EARLY)),
    HOTTEST(f -> f.cache.hottest(2)),
    WEIGHT(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.weight()),
    COUNT(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.count()),
    STATS(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.stats()),
    SIZING(f -> f.cache.get(PRESENT), f -> f.cache.sizing()),
    CLEAN_UP(OutOfMemoryFixture::passEarlyDeadline, f -> f.cache.cleanUp()),
    LOAD(f -> f.cache.get(ABSENT, f.function)),
    LOAD_AFTER_LOADER(OutOfMemoryFixture::fillToMaximum, f -> f.cache.get(ABSENT, f.function)),
    LOAD_NOTHING(f -> f.cache.get(ABSENT, f.nullLoader)),
    LOAD_FAILS(f -> f.getExpectingFailure(ABSENT)),
    LOAD_ALL(f -> f.cache.getAll(BULK_KEYS, f.bulkLoader)),
    LOAD_ALL_AFTER_LOADER(f -> f.cache.getAll(BULK_KEYS, f.bulkLoader)),
    START_ASYNC(f -> f.getAsync(ABSENT)),
    JOIN_ASYNC(OutOfMemoryFixture::startAsyncLoad, f -> f.getAsync(ABSENT)),
    COMPLETE_STAGE(OutOfMemoryFixture::startAsyncLoad, f -> f.stage.complete(f.offered)),
    COMPLETE_FILTERED_STAGE(
            f -> {
                f.startAsyncLoad();
                f.cache.removeIf((key, value) -> false);
            },
            f -> f.stage.complete(f.offered)),
    FAIL_STAGE(f -> f.getAsync(ABSENT), f -> f.stage.completeExceptionally(OutOfMemoryFixture.SOURCE_FAILURE)),
    CANCEL_ASYNC(OutOfMemoryFixture::startAsyncLoad, f -> f.futures.get(0).cancel(false)),
    REFRESH(OutOfMemoryFixture::makeRefreshDue, f -> f.cache.get(PRESENT, f.function)),
    REFRESH_AFTER_LOADER(OutOfMemoryFixture::makeRefreshDue, f -> f.cache.get(PRESENT, f.function)),
    REFRESH_FAILS(OutOfMemoryFixture::makeRefreshDue, f -> f.getExpectingFailure(PRESENT)),
    REFRESH_ASYNC(OutOfMemoryFixture::makeRefreshDue, f -> f.getAsync(PRESENT)),
    REFRESH_STAGE_COMPLETES(
            f -> {
                f.makeRefreshDue();
                f.getAsync(PRESENT);
                f.offered.wasHandedOver = true;
            },
            f -> f.stage.complete(f.offered)),
    LOADING_GET(f -> f.loading.get(ABSENT)),
    LOADING_GET_ALL(f -> f.loading.getAll(BULK_KEYS)),
    LOADING_GET_ALL_AFTER_LOADER(f -> f.loading.getAll(BULK_KEYS)),
    LOADING_GET_ASYNC(f -> f.futures.add(f.loading.getAsync(ABSENT))),
    LOADING_GET_ASYNC_AFTER_LOADER(f -> f.futures.add(f.loading.getAsync(ABSENT))),
    REFRESH_BY_LOADING_GET(OutOfMemoryFixture::makeRefreshDue, f -> f.loading.get(PRESENT)),
    REFRESH_BY_LOADING_GET_ALL(OutOfMemoryFixture::makeRefreshDue, f -> f.loading.getAll(f.presentKey)),
    REFRESH_BY_LOADING_GET_ASYNC(OutOfMemoryFixture::makeRefreshDue, f -> f.futures.add(f.loading.getAsync(PRESENT))),
    FORCED_LOAD(f -> f.futures.add(f.loading.refresh(ABSENT))),
    FORCED_REFRESH(OutOfMemoryFixture::makeRefreshDue, f -> f.futures.add(f.loading.refresh(PRESENT))),
    FORCED_REFRESH_AFTER_LOADER(OutOfMemoryFixture::makeRefreshDue, f -> f.futures.add(f.loading.refresh(PRESENT))),
    LIST_TAG(f -> f.cache.tagged(TAG).entries()),
    CLEAR_TAG(f -> f.cache.tagged(TAG).clear()),
    CLEAR(f -> f.cache.clear()),
    CLOSE(f -> f.cache.close()),
    LEASE(f -> f.lease = f.cache.lease(PRESENT)),
    LEASE_WITH_LOADER(f -> f.lease = f.cache.lease(ABSENT, f.function)),
    LEASE_AFTER_LOADER(f -> f.lease = f.cache.lease(ABSENT, f.function)),
    LEASE_EXPIRED(OutOfMemoryFixture::passEarlyDeadline, f -> f.lease = f.cache.lease(EXPIRES_EARLY)),
    LEASE_AND_EVICT_AFTER_LOADER(OutOfMemoryFixture::fillToMaximum, f -> f.lease = f.cache.lease(ABSENT, f.function)),
    LOADING_LEASE(f -> f.lease = f.loading.lease(ABSENT)),
    REFRESH_BY_LEASE(OutOfMemoryFixture::makeRefreshDue, f -> f.lease = f.cache.lease(PRESENT, f.function)),
    REFRESH_BY_LEASE_AFTER_LOADER(
            OutOfMemoryFixture::makeRefreshDue, f -> f.lease = f.cache.lease(PRESENT, f.function)),
    REFRESH_BY_LOADING_LEASE(OutOfMemoryFixture::makeRefreshDue, f -> f.lease = f.loading.lease(PRESENT)),
    REMOVE_LEASED(f -> f.lease = f.cache.lease(PRESENT), f -> f.cache.remove(PRESENT)),
    CLOSE_LEASE(OutOfMemoryFixture::leaseAndRemove, f -> f.lease.close());

    private static final class Constants {
        static final Instant SOON = Instant.ofEpochMilli(7);
        static final Duration MINUTE = Duration.ofMinutes(1);

        /** Runs the initializer, which must not meet the full heap. */
        static void initialize() {}
    }

    final Consumer<OutOfMemoryFixture> preparation;
    final Consumer<OutOfMemoryFixture> step;

    OutOfMemoryCall(Consumer<OutOfMemoryFixture> step) {
        this(f -> {}, step);
    }

    OutOfMemoryCall(Consumer<OutOfMemoryFixture> preparation, Consumer<OutOfMemoryFixture> step) {
        Constants.initialize();
        this.preparation = preparation;
        this.step = step;
    }

    boolean fillsHeapInFunction() {
        return name().contains("_AFTER_");
    }

    boolean isRefresh() {
        return name().contains("REFRESH");
    }

    /** A read succeeds whether or not the refresh that it starts does. */
    boolean mayFailSilently() {
        return name().startsWith("REFRESH");
    }

    boolean locksKey() {
        return this == MAP_MERGE || name().contains("COMPUTE");
    }

    private boolean leases() {
        return name().contains("LEASE");
    }

    /** Tells whether the call or its preparation makes a read that a cache with {@code onRelease} refuses. */
    boolean readsWithoutLease() {
        return switch (this) {
            case MAP_COMPUTE_IF_ABSENT, REMOVE_IF_WHILE_LOADING, SIZING -> true;
            default -> !leases() && name().matches("(READ|LOAD|REFRESH).*|.*_(ASYNC|STAGE)");
        };
    }

    boolean appliesTo(OutOfMemoryConfiguration configuration) {
        if ((isRefresh() && !configuration.refreshes()) || (leases() && !configuration.mayRelease())) {
            return false;
        }
        return switch (this) {
            case LIST_TAG, CLEAR_TAG -> configuration == OutOfMemoryConfiguration.ADAPTIVE_WEIGHTS_AND_TAGS;
            case SIZING -> configuration == OutOfMemoryConfiguration.SIZING;
            case STATS -> configuration == OutOfMemoryConfiguration.LISTENER_AND_STATS;
            // These would fill the heap on a pool's thread, or before that thread has got the stage.
            case REFRESH_AFTER_LOADER,
                    REFRESH_BY_LEASE_AFTER_LOADER,
                    REFRESH_STAGE_COMPLETES,
                    FORCED_REFRESH_AFTER_LOADER,
                    LOADING_GET_ASYNC_AFTER_LOADER -> configuration != OutOfMemoryConfiguration.BACKGROUND_THREADS;
            default -> true;
        };
    }
}
