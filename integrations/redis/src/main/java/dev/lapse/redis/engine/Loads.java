package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.redis.engine.KeyLoad.Result;
import dev.lapse.redis.engine.KeyLoad.State;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads some keys from their servers, and calls a loader once for those that are missing. Thread-safe, and never
 * blocks. The argument {@code executor} runs the user's loader and codec.
 */
final class Loads<K, V> {
    /** While another instance loads a key, the pause between reads doubles from the first of these to the second. */
    private static final long FIRST_POLL_MILLIS = 5;

    private static final long MAX_POLL_MILLIS = 50;

    final Keyspace keyspace;
    final Encoding<K, V> encoding;
    final Lifetimes<K, V> lifetimes;
    final Copies<K, V> copies;
    final long loadOnceMillis;
    final boolean remembersAbsence;
    final OccasionalWarning notStored =
            new OccasionalWarning("A loaded value was returned, but could not be stored in Redis");
    final LongAdder loaderCalls = new LongAdder();
    final LongAdder fallbacks = new LongAdder();
    private final boolean fallsBack;
    private final OccasionalWarning fallingBack =
            new OccasionalWarning("Redis is not available, so reads go to their loaders");

    /** A loader of any kind, as an asynchronous loader of several keys. */
    interface Source<K, V> extends Function<Set<K>, CompletableFuture<Map<? extends K, ? extends @Nullable V>>> {}

    Loads(
            Options<K, V> options,
            Keyspace keyspace,
            Encoding<K, V> encoding,
            Lifetimes<K, V> lifetimes,
            Copies<K, V> copies) {
        this.keyspace = keyspace;
        this.encoding = encoding;
        this.lifetimes = lifetimes;
        this.copies = copies;
        loadOnceMillis = Lifetimes.millis(options.loadOnceWait);
        remembersAbsence = !options.absentTtl.isZero();
        fallsBack = options.fallsBack;
    }

    /**
     * Returns a result for each key.
     *
     * @param mayStore tells whether a key's loaded value is to be stored
     * @param onAnswered is told of each key as soon as its result is fixed, which may be long before the others' are
     */
    CompletableFuture<Map<K, Result<V>>> run(
            Collection<K> keys, Source<K, V> source, Predicate<K> mayStore, Consumer<K> onAnswered, Executor executor) {
        Batch batch = new Batch(source, mayStore, onAnswered, executor);
        return Futures.start(() -> batch.round(List.copyOf(keys), FIRST_POLL_MILLIS));
    }

    boolean fallsBackAfter(Throwable failure) {
        if (!fallsBack || !Failures.isOutage(failure)) {
            return false;
        }
        fallbacks.increment();
        fallingBack.log(Failures.unwrap(failure));
        return true;
    }

    /**
     * One call's keys. Those that other instances are loading go on to another round, after this call's own are done.
     */
    private final class Batch {
        private final Source<K, V> source;
        private final Predicate<K> mayStore;
        private final Consumer<K> onAnswered;
        private final Executor executor;
        private final long waitUntil = Lifetimes.end(LocalCopy.CLOCK.millis(), loadOnceMillis);
        private final Map<K, Result<V>> results = new ConcurrentHashMap<>();

        Batch(Source<K, V> source, Predicate<K> mayStore, Consumer<K> onAnswered, Executor executor) {
            this.mayStore = mayStore;
            this.onAnswered = onAnswered;
            this.source = source;
            this.executor = executor;
        }

        CompletableFuture<Map<K, Result<V>>> round(List<K> keys, long pollMillis) {
            List<KeyLoad<K, V>> all = keys.stream()
                    .map(key -> new KeyLoad<>(Loads.this, key, executor))
                    .toList();
            List<CompletableFuture<LocalCopy<V>>> reads = copies.fetch(keys, executor);
            boolean mayWait = LocalCopy.CLOCK.millis() < waitUntil;
            return Futures.all(IntStream.range(0, all.size())
                            .mapToObj(i -> all.get(i)
                                    .prepare(reads.get(i), mayStore.test(keys.get(i)), mayWait)
                                    .thenAccept(state -> {
                                        if (state == State.FOUND) {
                                            onAnswered.accept(keys.get(i));
                                        }
                                    }))
                            .toList())
                    .thenComposeAsync(prepared -> callLoader(all), executor)
                    .thenComposeAsync(loaded -> finish(all, loaded), executor)
                    .exceptionallyCompose(failure -> Futures.all(
                                    all.stream().map(KeyLoad::abandon).toList())
                            .thenCompose(abandoned -> CompletableFuture.failedFuture(failure)))
                    .thenCompose(finished -> nextRound(all, pollMillis));
        }

        private CompletableFuture<Map<? extends K, ? extends @Nullable V>> callLoader(List<KeyLoad<K, V>> all) {
            Set<K> missing = new LinkedHashSet<>();
            all.stream().filter(KeyLoad::needsLoader).forEach(load -> missing.add(load.key));
            if (missing.isEmpty()) {
                return CompletableFuture.completedFuture(Map.of());
            }
            loaderCalls.increment();
            return source.apply(missing);
        }

        private CompletableFuture<?> finish(List<KeyLoad<K, V>> all, Map<? extends K, ? extends @Nullable V> loaded) {
            requireNonNull(loaded, "the loader returned no map");
            return Futures.all(all.stream()
                    .filter(load -> load.state() != State.WAITING)
                    .map(load -> Futures.start(() -> load.finish(loaded.get(load.key)))
                            .thenAccept(result -> {
                                results.put(load.key, result);
                                onAnswered.accept(load.key);
                            }))
                    .toList());
        }

        private CompletableFuture<Map<K, Result<V>>> nextRound(List<KeyLoad<K, V>> all, long pollMillis) {
            List<K> waiting = all.stream()
                    .filter(load -> load.state() == State.WAITING)
                    .map(load -> load.key)
                    .toList();
            if (waiting.isEmpty()) {
                return CompletableFuture.completedFuture(results);
            }
            long pause = Math.min(pollMillis, waitUntil - LocalCopy.CLOCK.millis());
            return new CompletableFuture<List<K>>()
                    .completeOnTimeout(waiting, pause, TimeUnit.MILLISECONDS)
                    .thenComposeAsync(keys -> round(keys, Math.min(2 * pollMillis, MAX_POLL_MILLIS)), executor);
        }
    }
}
