package dev.lapse.redis.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lapse.redis.engine.KeyLoad.Result;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets the concurrent callers of one instance share a load. Thread-safe, and never blocks.
 *
 * <p>A load that began before a call may yield a result that was already expired or invalidated when the call began.
 * The call then tries again. Once is enough, because the next load begins during the call.
 *
 * <p>No caller waits for ever, even for a load that is waiting for that caller. A loader that asks for its own key on its
 * own thread runs the inner loader. Any other caller starts another attempt once the load is overdue. The first attempt
 * to end answers all who wait, and each is given twice the time of the one before it.
 */
final class SharedLoads<K, V> {
    private final Map<K, Attempt<V>> running = new ConcurrentHashMap<>();
    private final Loads<K, V> loads;
    private final long firstAllowedMillis;

    private static final class Attempt<V> {
        /** It is shared by the attempts of one load, and is empty if a caller was interrupted. */
        final CompletableFuture<Optional<Result<V>>> result;

        final long allowedMillis;
        final long overdueAt;

        /** The thread that is inside the loader now. */
        volatile @Nullable Thread loaderThread;

        Attempt(CompletableFuture<Optional<Result<V>>> result, long allowedMillis) {
            this.result = result;
            this.allowedMillis = allowedMillis;
            overdueAt = Lifetimes.end(LocalCopy.CLOCK.millis(), allowedMillis);
        }

        long millisLeft() {
            return overdueAt - LocalCopy.CLOCK.millis();
        }

        boolean isOnThisThread() {
            return Thread.currentThread().equals(loaderThread);
        }
    }

    SharedLoads(Loads<K, V> loads, Options<K, V> options) {
        this.loads = loads;
        firstAllowedMillis = Lifetimes.millis(options.loadOverdueAfter);
    }

    /**
     * Returns a result for each key.
     *
     * @param executor runs the codec and the steps between replies
     * @param loaderExecutor calls the loader
     */
    CompletableFuture<Map<K, Result<V>>> getAll(
            List<K> keys, Loads.Source<K, V> source, Executor executor, Executor loaderExecutor) {
        return Futures.start(() -> new Call(source, executor, loaderExecutor).round(keys));
    }

    /** Makes later callers start a load of their own, because the running load's result may be stale. */
    void endSharing(K key) {
        running.remove(key);
    }

    void endSharingIf(Predicate<K> filter) {
        running.keySet().removeIf(filter);
    }

    void endAllSharing() {
        running.clear();
    }

    @SuppressWarnings("ReferenceEquality")
    private void endSharing(K key, @Nullable Attempt<V> own) {
        if (own != null) {
            running.computeIfPresent(key, (same, current) -> current.result == own.result ? null : current);
        }
    }

    private final class Call {
        private final long calledAt = LocalCopy.CLOCK.millis();
        private final Loads.Source<K, V> source;
        private final Executor executor;
        private final Executor loaderExecutor;
        private final Map<K, Result<V>> results = new ConcurrentHashMap<>();

        /** The keys for which this call has already been given a result that was too old. */
        private final Set<K> retried = ConcurrentHashMap.newKeySet();

        Call(Loads.Source<K, V> source, Executor executor, Executor loaderExecutor) {
            this.source = source;
            this.executor = executor;
            this.loaderExecutor = loaderExecutor;
        }

        /** A call ends its own loads before it waits for others', so two bulk calls cannot wait for each other. */
        @SuppressWarnings("ReferenceEquality")
        CompletableFuture<Map<K, Result<V>>> round(List<K> keys) {
            Map<K, Attempt<V>> own = new HashMap<>();
            Map<K, Attempt<V>> joined = new HashMap<>();
            for (K key : keys) {
                Attempt<V> attempt = running.compute(key, (same, other) -> {
                    if (other != null && (other.millisLeft() > 0 || other.isOnThisThread())) {
                        return other;
                    }
                    own.put(
                            key,
                            other == null
                                    ? new Attempt<>(new CompletableFuture<>(), firstAllowedMillis)
                                    : new Attempt<>(other.result, 2 * other.allowedMillis));
                    return own.get(key);
                });
                if (attempt != own.get(key) && !attempt.isOnThisThread()) {
                    joined.put(key, attempt);
                }
            }
            return load(keys.stream().filter(key -> !joined.containsKey(key)).toList(), own)
                    .thenCompose(loaded -> Futures.all(joined.entrySet().stream()
                            .map(other -> join(other.getKey(), other.getValue()))
                            .toList()))
                    .thenCompose(done -> results.keySet().containsAll(keys)
                            ? completedFuture(results)
                            : round(keys.stream()
                                    .filter(key -> !results.containsKey(key))
                                    .toList()));
        }

        /** A key with no attempt is asked for inside its own loader, and the outer load is the one to be stored. */
        private CompletableFuture<?> load(List<K> keys, Map<K, Attempt<V>> own) {
            if (keys.isEmpty()) {
                return completedFuture(true);
            }
            Loads.Source<K, V> marked = missing -> completedFuture(missing)
                    .thenComposeAsync(
                            same -> {
                                own.values().forEach(attempt -> attempt.loaderThread = Thread.currentThread());
                                try {
                                    return source.apply(missing);
                                } finally {
                                    own.values().forEach(attempt -> attempt.loaderThread = null);
                                }
                            },
                            loaderExecutor);
            return loads.run(keys, marked, own::containsKey, key -> endSharing(key, own.get(key)), executor)
                    .whenComplete((loaded, failure) -> own.forEach((key, attempt) -> {
                        endSharing(key, attempt);
                        if (failure == null) {
                            attempt.result.complete(Optional.ofNullable(loaded.get(key)));
                        } else if (Failures.isInterrupt(failure)) {
                            attempt.result.complete(Optional.empty());
                        } else {
                            attempt.result.completeExceptionally(failure);
                        }
                    }))
                    .thenAccept(results::putAll);
        }

        private CompletableFuture<?> join(K key, Attempt<V> other) {
            return other.result
                    .copy()
                    .completeOnTimeout(Optional.empty(), other.millisLeft(), TimeUnit.MILLISECONDS)
                    .thenAcceptAsync(
                            answer -> answer.filter(result -> calledAt < result.validUntil() || !retried.add(key))
                                    .ifPresent(result -> results.put(key, result.forAnotherCaller())),
                            executor);
        }
    }
}
