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
    private Cache<Integer, Value> cache;

    private record Futures(CompletableFuture<Value> expected, CompletableFuture<Value> actual) {}

    static LongStream everyCombination() {
        return LongStream.range(0, ModelOptions.COMBINATIONS);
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
    @MethodSource("everyCombination")
    void smallCacheMatchesTheModel(long seed) {
        run(ModelOptions.of(seed, 0, 1, 2, 2, 4, 4, 7, 7, 7, 12, 12, 25), 1000);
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
        cache = buildCache();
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

    private Cache<Integer, Value> buildCache() {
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
        return build(options.listener() ? builder : withoutListener(builder));
    }

    private void makeRandomCall(int key) {
        switch (random.nextInt(34)) {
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
            case 25 -> finishALoad();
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
        return !model.wouldWait(key) && model.refreshTimeIsPromised(key);
    }

    private Map<Integer, CompletableFuture<Value>> readModel(List<Integer> keys, Answer answer) {
        return model.getAll(keys, missing -> modelSource.loadAsync(missing, answer));
    }

    private void getWithLoader(int key) {
        if (canReadWithBlockingLoader(key)) {
            Answer answer = arguments.answer(List.of(key), false);
            Object actual = outcome(() -> random.nextBoolean()
                    ? cache.get(
                            key, same -> cacheSource.load(Set.of(same), answer).get(same))
                    : cache.asMap()
                            .computeIfAbsent(
                                    key,
                                    same -> cacheSource
                                            .load(Set.of(same), answer)
                                            .get(same)));
            assertSame(outcome(readModel(List.of(key), answer).get(key)), actual);
        }
    }

    private void getAll(int key) {
        // One refreshed value that grows can evict another key of the same refresh. Only exact LRU says which.
        boolean oneKeyOnly = options.refresh() && options.limit() == Limit.WEIGHT && !options.exactLru();
        List<Integer> keys = Stream.iterate(key, previous -> arguments.key())
                .limit(oneKeyOnly ? 1 : 6)
                .filter(this::canReadWithBlockingLoader)
                .toList();
        Answer answer = arguments.answer(keys, false);
        Object actual = outcome(() -> List.copyOf(
                cache.getAll(keys, missing -> cacheSource.load(missing, answer)).entrySet()));
        List<Map.Entry<Integer, Object>> expected = new ArrayList<>();
        readModel(keys, answer).forEach((asked, result) -> {
            if (outcome(result) != null) {
                expected.add(Map.entry(asked, outcome(result)));
            }
        });
        boolean fails = expected.stream().anyMatch(entry -> entry.getValue() == ScriptedSource.FAILURE);
        assertEquals(fails ? ScriptedSource.FAILURE : expected, actual);
    }

    private void getAsync(int key) {
        if (model.refreshTimeIsPromised(key) && !model.wouldJoinAFilteredLoad(key)) {
            Answer answer = arguments.answer(List.of(key), random.nextBoolean());
            CompletableFuture<Value> actual = cache.getAsync(
                    key, same -> cacheSource.loadAsync(Set.of(same), answer).thenApply(values -> values.get(same)));
            unfinishedReads.add(new Futures(readModel(List.of(key), answer).get(key), actual));
        }
    }

    private void finishALoad() {
        if (modelSource.unfinishedLoads() > 0) {
            int index = random.nextInt(modelSource.unfinishedLoads());
            cacheSource.finish(index);
            modelSource.finish(index);
        }
    }

    /** Runs the queued refreshes and delivers the queued notifications. */
    private void runExecutorTasks() {
        while (!executorTasks.isEmpty()) {
            executorTasks.remove().run();
            if (!cacheSource.requests.isEmpty()) {
                model.runNextRefresh(List.copyOf(cacheSource.requests.get(0).keys()));
                compareAfterCall();
            }
        }
        assertFalse(model.runNextRefresh(List.of()), "the cache did not start a refresh that was due");
        for (Notification notification : received) {
            assertTrue(model.notifications.remove(notification), () -> "unexpected " + notification);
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
        switch (random.nextInt(16 + arguments.keyCount() / 2)) {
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
                            stats.evictions(),
                            stats.evictedWeight(),
                            stats.expirations()),
                    "hits, misses, writes, loads, load failures, evictions, their weight, and expirations");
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

    private static Object outcome(CompletableFuture<Value> future) {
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
