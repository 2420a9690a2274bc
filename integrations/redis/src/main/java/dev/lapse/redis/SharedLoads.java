package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.redis.KeyLoad.Result;
import io.lettuce.core.RedisCommandInterruptedException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets the concurrent callers of one instance share a load. Thread-safe.
 *
 * <p>A load that began before a call may yield a result that was already expired or invalidated when the call began.
 * The call then tries again. Once is enough, because the next load begins during the call.
 */
final class SharedLoads<K, V> {
    /** Stores nothing. It is separate from the copies because a read without a loader must not wait for a loader. */
    private final Cache<K, Result<V>> running = Cache.builder().maximumSize(0).build();

    private final Loads<K, V> loads;
    private final Executor background;

    SharedLoads(Loads<K, V> loads, Executor background) {
        this.loads = loads;
        this.background = background;
    }

    /** Returns a result for each key. Blocks, and runs the loader on this thread. */
    Map<K, Result<V>> getAll(List<K> keys, Function<Set<K>, Map<? extends K, ? extends @Nullable V>> loader) {
        long calledAt = LocalCopy.CLOCK.millis();
        Loads.Source<K, V> source = CallingThread.loaderStep(loader)::apply;
        Set<K> own = new HashSet<>();
        Function<Set<K>, Map<K, Result<V>>> load = missing -> {
            own.addAll(missing);
            return CallingThread.await(background, thread -> loads.run(missing, source, this::endSharing, thread));
        };
        try {
            Map<K, Result<V>> results = new HashMap<>(running.getAll(keys, load));
            List<K> again = keys.stream()
                    .filter(key -> !own.contains(key) && !isCurrent(results.get(key), calledAt))
                    .toList();
            results.putAll(running.getAll(again, load));
            return results;
        } catch (CompletionException failure) {
            // An interrupt is thrown as Lettuce's exception, whether the wait was for the server or for another caller.
            throw failure.getCause() instanceof InterruptedException interrupt
                    ? new RedisCommandInterruptedException(interrupt)
                    : failure;
        }
    }

    CompletableFuture<@Nullable Result<V>> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        long calledAt = LocalCopy.CLOCK.millis();
        Loads.Source<K, V> source = keys -> requireNonNull(loader.apply(key), "the loader returned no stage")
                .<Map<? extends K, ? extends @Nullable V>>thenApply(value -> mapOf(key, value))
                .toCompletableFuture();
        AtomicBoolean isOwn = new AtomicBoolean();
        Function<K, CompletableFuture<Result<V>>> load = same -> {
            isOwn.set(true);
            return loads.run(List.of(key), source, this::endSharing, background)
                    .thenApply(results -> requireNonNull(results.get(key)));
        };
        return running.getAsync(key, load)
                .thenCompose(result -> isOwn.get() || isCurrent(result, calledAt)
                        ? CompletableFuture.completedFuture(result)
                        : running.getAsync(key, load));
    }

    /** Makes later callers start a load of their own, because the running load's result is fixed or may be stale. */
    void endSharing(K key) {
        running.remove(key);
    }

    void endAllSharing() {
        running.clear();
    }

    private boolean isCurrent(@Nullable Result<V> result, long calledAt) {
        return result != null && calledAt < result.validUntil();
    }

    static <K, V> Map<K, V> mapOf(K key, @Nullable V value) {
        return value == null ? Map.of() : Map.of(key, value);
    }
}
