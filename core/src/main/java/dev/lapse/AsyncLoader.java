package dev.lapse;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/**
 * Computes the values of a {@link LoadingCache} from a source that returns futures, such as an asynchronous HTTP
 * client. A pending load holds no thread. It must be thread-safe, and its methods should return at once.
 *
 * <pre>{@code
 * LoadingCache<URI, String> pages = Cache.builder()
 *         .defaultTtl(Duration.ofMinutes(10))
 *         .buildAsync(uri -> client.sendAsync(HttpRequest.newBuilder(uri).build(), BodyHandlers.ofString())
 *                 .thenApply(HttpResponse::body));
 * }</pre>
 *
 * <p>The methods are called on the thread whose read needs them, for refreshes too, so they see that thread's context.
 * The exception is a call that has first to wait for an earlier load, which is made on the thread that ends that load:
 * see {@link Cache#getAsync} and {@link LoadingCache#refresh}. A method that throws counts as a stage that has failed.
 *
 * @param <K> the type of keys
 * @param <V> the type of values; in Kotlin, a nullable type if a load may give null
 */
@FunctionalInterface
public interface AsyncLoader<K, V extends @Nullable Object> {
    /**
     * Starts computing the value of a key.
     *
     * @param key the key that is missing from the cache
     * @return a stage of the value, which completes with null if the key has none
     * @throws Exception if the load cannot be started
     */
    CompletionStage<? extends V> load(K key) throws Exception;

    /**
     * Starts computing the values of several keys. If you override this method, {@link LoadingCache#getAllAsync} and
     * {@link LoadingCache#getAll} call it for the keys that are missing, and for those whose refresh is due. Otherwise
     * the cache starts a load for each of those keys.
     *
     * @param keys the keys to load, of which there is at least one
     * @return a stage of the values, which are treated as those of {@link Loader#loadAll}
     * @throws Exception if the load cannot be started
     */
    default CompletionStage<? extends Map<? extends K, ? extends @Nullable V>> loadAll(Set<? extends K> keys)
            throws Exception {
        CompletionStage<Map<K, @NonNull V>> all = CompletableFuture.completedFuture(new LinkedHashMap<>());
        for (K key : keys) {
            all = all.thenCombine(load(key), (values, value) -> {
                if (value != null) {
                    values.put(key, value);
                }
                return values;
            });
        }
        return all;
    }

    /**
     * Starts computing a new value for a key that is being refreshed. By default it calls {@link #load}. Override it to
     * make use of the old value, as in a conditional request. The old value is not {@linkplain CacheBuilder#onRelease
     * released} until the stage has completed.
     *
     * @param key the key to refresh
     * @param oldValue the value in the cache
     * @return a stage of the new value, which may be the old value, or null to remove the key
     * @throws Exception if the load cannot be started; the old value then stays until its deadline
     */
    default CompletionStage<? extends V> reload(K key, @NonNull V oldValue) throws Exception {
        return load(key);
    }
}
