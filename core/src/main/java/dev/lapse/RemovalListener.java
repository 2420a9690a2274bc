package dev.lapse;

/**
 * A listener that is notified once for each value that leaves a cache, and for each value that the cache was given or
 * has loaded but could not store. {@link RemovalCause} lists the cases. There is no notification for a live value that
 * is written again, for an unstored instance that its key holds anyway, or for a value that a conditional write turned
 * down: one for which {@code setIfAbsent} returned false, a {@code putIfAbsent} or {@code replace} whose condition
 * failed, or the result of a function that had to run again. Nor is there one for a value that the listener writes in
 * vain while it is told of another such value.
 *
 * <pre>{@code
 * Cache<String, String> cache = Cache.<String, String>builder()
 *         .onRemoval((key, value, cause) -> System.out.println(key + " left: " + cause))
 *         .build();
 * }</pre>
 *
 * <p>Notifications are delivered soon after the removal, outside every lock, on the cache's
 * {@linkplain CacheBuilder#executor executor}. When too many are waiting, threads that write to the cache deliver some
 * before they return, which keeps memory bounded. A listener must therefore be thread-safe, and cannot rely on the
 * order of notifications.
 *
 * <p>A listener may call the cache. It never runs on a thread that is in the middle of a load of the same cache. When
 * it runs on a caller's thread, its blocking reads do not wait for a load that this caller might have to finish, but
 * call their own loaders. A listener that blocks holds up its own cache's notifications, and in the end that cache's
 * writers, but no other cache. An exception from a listener is logged and otherwise ignored.
 *
 * <p><b>Implementation note:</b> writers start to deliver when more than 4,096 notifications are waiting, or 256
 * with {@link CacheBuilder#onRelease}.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
@FunctionalInterface
public interface RemovalListener<K, V> {
    /**
     * Receives the notification that a value has left the cache. The key may already have a new value.
     *
     * @param key the key that the value was written or loaded for
     * @param value the value that left
     * @param cause the reason why the value left
     */
    void onRemoval(K key, V value, RemovalCause cause);
}
