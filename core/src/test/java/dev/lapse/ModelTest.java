package dev.lapse;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.lapse.Model.Notification;
import dev.lapse.Model.Value;
import dev.lapse.ModelOptions.Limit;
import dev.lapse.ScriptedSource.Answer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.logging.Logger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Makes the same random calls on a cache and on the {@link Model}, and compares the results, deadlines, counts, calls
 * to loaders, notifications and statistics. Each case is named by the seed that replays it.
 */
@Timeout(60) // A cache that fails to invalidate a load makes a later read wait for that load.
class ModelTest extends CacheFixture {
    private static final Logger LOGGER = Logger.getLogger("dev.lapse");

    /** Stays true if a case hangs, so that hundreds of later cases do not each wait for the timeout. */
    private static final AtomicBoolean CASE_IS_RUNNING = new AtomicBoolean();

    private final Queue<Runnable> executorTasks = new ArrayDeque<>();
    private final List<Notification> received = new ArrayList<>();
    private final List<Futures> unfinishedReads = new ArrayList<>();
    private final ScriptedSource cacheSource = new ScriptedSource();
    private final ScriptedSource modelSource = new ScriptedSource();
    private ModelOptions options;
    private Random random;
    private RandomArguments arguments;
    private Model model;
    private LoadingCache<Integer, Value> loading;
    private Cache<Integer, Value> cache;

    /** What the loader of {@link #loading} answers if it is called now. */
    private Answer ownAnswer;

    private record Futures(CompletableFuture<Value> expected, CompletableFuture<Value> actual) {}

    static LongStream everyEleventhCombination() {
        return LongStream.range(0, ModelOptions.COMBINATIONS).filter(seed -> seed % 11 == 0);
    }

    static LongStream otherCombinations() {
        return LongStream.range(0, ModelOptions.COMBINATIONS).filter(seed -> seed % 11 != 0);
    }

    static LongStream someCombinations() {
        return LongStream.range(0, 18).map(index -> 1 + 131 * index);
    }

    @BeforeEach
    void hideExpectedWarnings() {
        LOGGER.setFilter(record -> record.getThrown() != null && record.getThrown() != ScriptedSource.FAILURE);
    }

    @AfterEach
    void restoreLogging() {
        LOGGER.setFilter(null);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("everyEleventhCombination")
    void smallCacheMatchesTheModel(long seed) {
        run(ModelOptions.of(seed, 0, 1, 2, 2, 4, 4, 7, 7, 7, 12, 12, 25), 1000);
    }

    @Tag("long")
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("otherCombinations")
    void smallCacheMatchesTheModelInEveryOtherCombination(long seed) {
        smallCacheMatchesTheModel(seed);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("someCombinations")
    void largerCacheMatchesTheModelOverALongRun(long seed) {
        run(ModelOptions.of(seed, 100, 100, 1000), 20_000);
    }

    private void run(ModelOptions chosen, int steps) {
        options = chosen;
        random = new Random(options.seed());
        model = new Model(options);
        arguments = new RandomArguments(random, options, model);
        loading = buildCache();
        cache = loading.cache();
        assumeFalse(CASE_IS_RUNNING.getAndSet(true), "an earlier case hangs");
        int step = 0;
        try {
            for (; step < steps; step++) {
                makeRandomCall(arguments.key());
                compareAfterCall();
            }
            compareEverything();
            cache.clear();
            model.clear();
            compareEverything();
        } catch (AssertionError | RuntimeException failure) {
            throw new AssertionError("step " + step + " at time " + clock.now + " with " + options, failure);
        } finally {
            CASE_IS_RUNNING.set(false);
        }
    }

    private LoadingCache<Integer, Value> buildCache() {
        CacheBuilder<Integer, Value> builder = withSegments(builder(), options.segments());
        builder.eviction(options.policy()).executor(executorTasks::add);
        if (options.limit() == Limit.SIZE) {
            builder.maximumSize(options.maximum());
        } else if (options.limit() == Limit.WEIGHT) {
            builder.maximumWeight(options.maximum(), (key, value) -> value.weight());
        }
        if (options.defaultTtl() != Model.NEVER) {
            builder.defaultTtl(ms(options.defaultTtl()));
        }
        if (options.idleTimeout() != Model.NEVER) {
            builder.idleTimeout(ms(options.idleTimeout()));
        }
        if (options.absentTtl() != Model.NEVER) {
            builder.absentTtl(ms(options.absentTtl()));
        }
        if (options.failureTtl() != Model.NEVER) {
            builder.failureTtl(ms(options.failureTtl()));
        }
        if (options.ownExpiry()) {
            builder.expiresAt((key, value) -> value.expiry() == Model.NEVER ? null : at(value.expiry()));
        }
        if (options.refreshAt()) {
            builder.refreshAt(Model.REFRESH_AT);
        } else if (options.refresh()) {
            builder.refreshAfter(ms(options.refreshAfter()));
        }
        if (options.renewOnUpdate()) {
            builder.renewOnUpdate();
        }
        if (options.tags()) {
            builder.tags((key, value) -> value.tags());
        }
        if (options.stats()) {
            builder.recordStats();
        }
        builder.onRemoval((key, value, cause) -> received.add(new Notification(key, value, cause)));
        return buildAsync(options.listener() ? builder : withoutListener(builder), new AsyncLoader<>() {
            @Override
            public CompletableFuture<Value> load(Integer key) {
                return loadAll(Set.of(key)).thenApply(values -> values.get(key));
            }

            @Override
            public CompletableFuture<Map<Integer, Value>> loadAll(Set<? extends Integer> keys) {
                return cacheSource.loadAsync(new LinkedHashSet<>(keys), ownAnswer);
            }
        });
    }

    private void makeRandomCall(int key) {
        switch (random.nextInt(37)) {
            case 0, 1, 2, 3, 4, 5, 6 -> set(key, arguments.value(key), arguments.deadline(key));
            case 7 -> setIfAbsent(key, arguments.value(key), arguments.deadline(key));
            case 8, 9 -> update(key, arguments.valueOrNull(key));
            case 10 -> setDeadline(key, arguments.deadline(key));
            case 11, 12 -> writeThroughMap(key, arguments.value(key));
            case 13 ->
                assertSame(
                        model.remove(key),
                        random.nextBoolean() ? cache.remove(key) : cache.asMap().remove(key));
            case 14, 15 ->
                assertSame(
                        model.get(key),
                        random.nextBoolean() ? cache.get(key) : cache.asMap().get(key));
            case 16, 17, 18 -> entry(key);
            case 19, 20, 21 -> getWithLoader(key);
            case 22 -> getAll(key);
            case 23, 24 -> getAsync(key);
            case 25, 33 -> finishALoad();
            case 34, 35 -> refresh(key);
            case 26, 27 -> runExecutorTasks();
            case 28, 29, 30 -> advanceTo(arguments.nextTime(clock.now));
            case 31 -> assertSame(model.peek(key), cache.peek(key));
            case 32 -> readOrRemoveSeveral(List.of(key, arguments.key(), arguments.key()));
            default -> makeRareCall(key);
        }
    }

    private void set(int key, Value value, long deadline) {
        int form = random.nextInt(3);
        switch (form) {
            case 0 -> cache.set(key, value);
            case 1 -> cache.set(key, value, ttlUntil(deadline));
            default -> cache.set(key, value, instant(deadline));
        }
        if (form == 0) {
            model.put(key, value);
        } else {
            model.set(key, value, deadline);
        }
    }

    private void setIfAbsent(int key, Value value, long deadline) {
        int form = random.nextInt(3);
        boolean stored = switch (form) {
            case 0 -> cache.setIfAbsent(key, value);
            case 1 -> cache.setIfAbsent(key, value, ttlUntil(deadline));
            default -> cache.setIfAbsent(key, value, instant(deadline));
        };
        assertEquals(
                model.setIfAbsent(key, value, form == 0 ? model.defaultLifetime() : new Model.Lifetime(deadline, true)),
                stored);
    }

    private void update(int key, Value value) {
        Value old = model.peek(key);
        Function<Value, Value> function = seen -> expecting(old, seen, value);
        if (random.nextInt(4) == 0) {
            long deadline = arguments.deadline(key);
            assertSame(
                    model.update(key, value, new Model.Lifetime(deadline, true)),
                    cache.update(key, function, ttlUntil(deadline)));
        } else {
            assertSame(model.update(key, value), cache.update(key, function));
        }
    }

    private void readOrRemoveSeveral(List<Integer> keys) {
        if (random.nextInt(4) == 0) {
            cache.removeAll(keys);
            keys.forEach(model::remove);
        } else {
            List<Map.Entry<Integer, Value>> expected = keys.stream()
                    .distinct()
                    .filter(key -> model.get(key) != null)
                    .map(key -> Map.entry(key, model.peek(key)))
                    .toList();
            assertEquals(expected, List.copyOf(cache.getAll(keys).entrySet()));
        }
    }

    private void setDeadline(int key, long deadline) {
        assertEquals(model.setDeadline(key, deadline), cache.setDeadline(key, instant(deadline)));
    }

    private void writeThroughMap(int key, Value value) {
        ConcurrentMap<Integer, Value> map = cache.asMap();
        Value old = model.peek(key);
        Value guess = arguments.value(key);
        Value result = arguments.valueOrNull(key);
        switch (random.nextInt(8)) {
            case 0 -> assertSame(model.put(key, value), map.put(key, value));
            case 1 -> assertSame(old == null ? model.put(key, value) : model.use(key), map.putIfAbsent(key, value));
            case 2 -> assertSame(old == null ? null : model.replace(key, value), map.replace(key, value));
            case 3 ->
                assertEquals(guess.equals(old) && model.replace(key, value) != null, map.replace(key, guess, value));
            case 4 -> assertEquals(guess.equals(old) && model.remove(key) != null, map.remove(key, guess));
            case 5 ->
                assertSame(model.compute(key, result), map.compute(key, (same, seen) -> expecting(old, seen, result)));
            case 6 ->
                assertSame(
                        model.compute(key, old == null ? null : result),
                        map.computeIfPresent(key, (same, seen) -> expecting(old, seen, result)));
            default ->
                assertSame(
                        model.compute(key, old == null ? value : result),
                        map.merge(key, value, (seen, given) -> expecting(old, seen, result)));
        }
    }

    /** The body of an update function: checks the value that the function was given, and returns the result. */
    private static Value expecting(Value expected, Value seen, Value result) {
        assertSame(expected, seen);
        return result;
    }

    private void entry(int key) {
        CacheEntry<Value> entry = cache.entry(key);
        assertSame(model.get(key), entry == null ? null : entry.value());
        if (entry != null) {
            assertEquals(instant(model.deadline(key)), entry.deadline());
        }
    }

    private boolean canReadWithBlockingLoader(int key) {
        return !model.loads.wouldWait(key) && canRead(key);
    }

    /** The model makes further attempts only for a missing key. */
    private boolean canRead(int key) {
        return model.refreshTimeIsPromised(key)
                && !model.loads.wouldJoinAFilteredLoad(key)
                && (model.peek(key) == null || !model.loads.isOverdue(key));
    }

    private ModelLoads.Loader modelLoader(Answer answer) {
        return missing -> modelSource.loadAsync(missing, answer);
    }

    private void getWithLoader(int key) {
        if (canReadWithBlockingLoader(key)) {
            Answer answer = arguments.answer(List.of(key), false);
            ownAnswer = answer;
            Function<Integer, Value> loader =
                    same -> cacheSource.load(Set.of(same), answer).get(same);
            int form = random.nextInt(3);
            Object actual = outcome(() -> switch (form) {
                case 0 -> loading.get(key);
                case 1 -> cache.get(key, loader);
                default -> cache.asMap().computeIfAbsent(key, loader);
            });
            assertSame(outcome(model.loads.get(key, modelLoader(answer), form == 0)), actual);
        }
    }

    private void getAll(int key) {
        // One refreshed value that grows can evict another key of the same refresh. Only exact LRU says which,
        // and only for a refresh on the executor, whose order of keys the model can follow.
        int form = random.nextInt(4);
        boolean isAsync = form < 2;
        boolean oneKeyOnly = options.refresh() && options.limit() == Limit.WEIGHT && (isAsync || !options.exactLru());
        List<Integer> keys = Stream.iterate(key, previous -> arguments.key())
                .limit(oneKeyOnly ? 1 : 6)
                .filter(this::canReadWithBlockingLoader)
                .toList();
        Answer answer = arguments.answer(keys, false);
        ownAnswer = answer;
        Object found = switch (form) {
            case 0 -> outcome(loading.getAllAsync(keys));
            case 1 -> outcome(() -> loading.getAll(keys));
            default -> outcome(() -> cache.getAll(keys, missing -> cacheSource.load(missing, answer)));
        };
        Object actual = found instanceof Map<?, ?> map ? List.copyOf(map.entrySet()) : found;
        List<Map.Entry<Integer, Object>> expected = new ArrayList<>();
        model.loads.getAll(keys, modelLoader(answer), isAsync).forEach((asked, result) -> {
            if (outcome(result) != null) {
                expected.add(Map.entry(asked, outcome(result)));
            }
        });
        boolean fails = expected.stream().anyMatch(entry -> entry.getValue() == ScriptedSource.FAILURE);
        assertEquals(fails ? ScriptedSource.FAILURE : expected, actual);
    }

    private void getAsync(int key) {
        if (canRead(key)) {
            Answer answer = arguments.answer(List.of(key), random.nextBoolean());
            ownAnswer = answer;
            CompletableFuture<Value> actual = random.nextBoolean()
                    ? loading.getAsync(key)
                    : cache.getAsync(
                            key,
                            same -> cacheSource.loadAsync(Set.of(same), answer).thenApply(values -> values.get(same)));
            unfinishedReads.add(new Futures(model.loads.get(key, modelLoader(answer), true), actual));
        }
    }

    /** Prefers a key that is loading. Without a default TTL, only a cache that refreshes promises the new lifetime. */
    private void refresh(int anyKey) {
        int key = loadingKeyOr(anyKey);
        if ((options.refresh() || options.defaultTtl() != Model.NEVER)
                && !model.loads.wouldJoinAFilteredLoad(key)
                && !model.loads.isOverdue(key)
                && !model.loads.hasQueuedRefresh(key)) {
            ownAnswer = arguments.answer(List.of(key), random.nextBoolean());
            CompletableFuture<Value> actual = loading.refresh(key);
            unfinishedReads.add(new Futures(model.loads.refresh(key, () -> modelLoader(ownAnswer)), actual));
        }
    }

    private int loadingKeyOr(int other) {
        List<Integer> keys = model.loads.loadingKeys();
        return keys.isEmpty() || random.nextBoolean() ? other : keys.get(random.nextInt(keys.size()));
    }

    /** Reads a key that is loading after one minute, and after two more. */
    private void readOverdueLoad(int anyKey) {
        int key = loadingKeyOr(anyKey);
        for (long wait = ModelLoads.MINUTE; wait <= 2 * ModelLoads.MINUTE && model.loads.wouldWait(key); wait *= 2) {
            runExecutorTasks();
            advanceTo(clock.now + wait - random.nextInt(2));
            getAsync(key);
            compareAfterCall();
        }
    }

    private void finishALoad() {
        if (modelSource.unfinishedLoads() > 0) {
            int index = random.nextInt(modelSource.unfinishedLoads());
            // The model can follow the evictions of only one write at a time, unless their order is exact.
            ownAnswer = arguments.answer(modelSource.keysOf(index), !options.exactLru() || random.nextBoolean());
            // Whether a refresh that waits for this load is stored depends on whether the old entry has left.
            cache.count();
            cacheSource.finish(index);
            modelSource.finish(index);
        }
    }

    /** Runs the queued refreshes and delivers the queued notifications. */
    private void runExecutorTasks() {
        while (!executorTasks.isEmpty()) {
            executorTasks.remove().run();
            if (!cacheSource.requests.isEmpty()) {
                model.loads.runNextRefresh(
                        List.copyOf(cacheSource.requests.get(0).keys()));
                compareAfterCall();
            }
        }
        assertFalse(model.loads.runNextRefresh(List.of()), "the cache did not start a refresh that was due");
        for (Notification notification : received) {
            Notification withOpenCause = new Notification(notification.key(), notification.value(), null);
            assertTrue(
                    model.notifications.remove(notification) || model.notifications.remove(withOpenCause),
                    () -> "unexpected " + notification);
        }
        received.clear();
        // The cache may not yet have found every entry that has expired.
        for (Notification missing : model.notifications) {
            assertTrue(missing.cause() == RemovalCause.EXPIRED, () -> "missing " + missing);
        }
    }

    private void advanceTo(long time) {
        clock.now = time;
        model.advanceTo(time);
    }

    /** Reads a key just before and at each of its next refresh times, which reaches the retries after a failure. */
    private void readAroundRefreshTimes(int key) {
        for (int read = 0;
                read < 8 && model.refreshTime(key) - clock.now < ModelOptions.typicalLifetime(options.maximum());
                read++) {
            advanceTo(Math.max(clock.now + 1, model.refreshTime(key) - 1));
            getWithLoader(key);
            compareAfterCall();
            runExecutorTasks();
        }
    }

    /** These calls affect every entry, so they are rarer in a larger cache, which must have time to fill. */
    private void makeRareCall(int key) {
        int tag = random.nextInt(RandomArguments.TAGS);
        int call = random.nextInt(18 + arguments.keyCount() / 2);
        // The model does not say what a filter does to attempts that overlap.
        switch (call <= 3 && model.loads.hasOverlappingAttempts() ? 0 : call) {
            case 0 -> {
                cache.clear();
                model.clear();
            }
            case 1, 2 -> {
                if (options.tags()) {
                    cache.tagged(tag).clear();
                    model.removeIf(value -> value.tags().contains(tag));
                }
            }
            case 3 -> {
                Predicate<Value> filter = value -> value.tags().contains(tag);
                assertEquals(
                        model.removeIf(filter),
                        random.nextBoolean()
                                ? cache.removeIf((anyKey, value) -> filter.test(value))
                                : cache.asMap().values().removeIf(filter));
            }
            case 4 -> replaceAll();
            case 5, 6, 7 -> compareEverything();
            case 8, 9 -> compareTag(tag);
            case 10, 11 -> readAroundRefreshTimes(key);
            case 12 -> setMaximum(random.nextInt(Math.min(1000, 2 * options.maximum()) + 1));
            case 13 -> compareHottest();
            case 14, 15 -> readOverdueLoad(key);
            default -> {
                if (random.nextBoolean()) {
                    assertEquals(model.weight(), cache.weight());
                    assertEquals(model.count(), cache.count());
                } else {
                    reap(cache, clock.now);
                }
                validate(cache);
            }
        }
    }

    private void setMaximum(long maximum) {
        if (options.limit() != Limit.NONE) {
            cache.setMaximum(maximum);
            model.setMaximum(maximum);
        }
        assertEquals(model.maximum(), cache.maximum());
    }

    private void compareHottest() {
        if (options.limit() == Limit.NONE) {
            return;
        }
        Map<Integer, Value> all = cache.hottest(Integer.MAX_VALUE);
        assertEquals(model.contents(value -> true), all);
        if (options.exactLru()) {
            List<Integer> expected = model.hottest();
            assertEquals(
                    expected,
                    all.keySet().stream().skip(all.size() - expected.size()).toList());
        }
    }

    /** The order of the updates is the cache's choice, so the model follows it. */
    private void replaceAll() {
        Map<Integer, Value> replacements = new LinkedHashMap<>();
        cache.asMap().replaceAll((key, old) -> {
            replacements.put(key, expecting(model.peek(key), old, arguments.valueLike(old)));
            return replacements.get(key);
        });
        assertEquals(model.count(), replacements.size());
        replacements.forEach(model::compute);
    }

    private void compareTag(int tag) {
        if (options.tags()) {
            Map<Integer, Value> expected = model.contents(value -> value.tags().contains(tag));
            assertEquals(expected.size(), cache.tagged(tag).count());
            assertEquals(expected, cache.tagged(tag).entries());
        }
    }

    /** Compares what can be seen without using an entry or freeing an expired entry. */
    private void compareAfterCall() {
        model.evictLike(key -> cache.asMap().containsKey(key));
        assertEquals(modelSource.requests, cacheSource.requests, "calls to loaders");
        modelSource.requests.clear();
        cacheSource.requests.clear();
        unfinishedReads.forEach(read -> assertSame(outcome(read.expected), outcome(read.actual), "result of getAsync"));
        unfinishedReads.removeIf(read -> read.expected.isDone());
    }

    private void compareEverything() {
        while (reap(cache, clock.now)) {
            validate(cache);
        }
        runExecutorTasks();
        assertEquals(List.of(), model.notifications, "missing notifications");
        assertEquals(model.count(), validate(cache), "entries held after the reaper has run");
        assertEquals(model.count(), cache.count());
        assertEquals(model.contents(value -> true), new LinkedHashMap<>(cache.asMap()));
        if (options.stats()) {
            CacheStats stats = cache.stats();
            assertEquals(
                    model.stats(),
                    List.of(
                            stats.hits(),
                            stats.misses(),
                            stats.writes(),
                            stats.loads(),
                            stats.loadFailures(),
                            stats.cachedFailures(),
                            stats.evictions(),
                            stats.evictedWeight(),
                            stats.expirations()),
                    "hits, misses, writes, loads, load failures, cached failures, evictions, their weight, and expirations");
        }
    }

    /** Returns what a call returns, or the loader's exception if the call throws that. */
    private static Object outcome(Supplier<Object> call) {
        try {
            return call.get();
        } catch (IllegalStateException thrown) {
            assertSame(ScriptedSource.FAILURE, thrown);
            return thrown;
        }
    }

    private static Object outcome(CompletableFuture<?> future) {
        return future.<Object>handle((value, failure) -> failure == null ? value : failure)
                .getNow("not done");
    }

    private Duration ttlUntil(long deadline) {
        return ms(deadline == Model.NEVER ? Long.MAX_VALUE : deadline - clock.now);
    }

    private static Instant instant(long deadline) {
        return deadline == Model.NEVER ? Instant.MAX : at(deadline);
    }
}
