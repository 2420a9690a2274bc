package dev.lapse;

/**
 * The right to use a cached value until the lease is closed, returned by {@link Cache#lease(Object)}. The value is not
 * {@linkplain CacheBuilder#onRelease released} while any lease on it is open, but it may expire, be evicted or be
 * replaced as usual.
 *
 * <pre>{@code
 * try (Lease<FileChannel> file = files.lease(path, this::open)) {
 *     file.value().read(buffer, position);
 * }
 * }</pre>
 *
 * <p>A lease is thread-safe, and any thread may close it. A value whose lease is never closed is never released.
 *
 * @param <V> the type of the value
 */
public interface Lease<V> extends AutoCloseable {
    /**
     * Returns the leased value.
     *
     * @return the value, which was live when the lease was taken
     * @throws IllegalStateException if this lease has been closed
     */
    V value();

    /**
     * Ends this lease. If the value has left the cache and this was its last lease, the value is released on the
     * calling thread. Closing a lease again does nothing.
     */
    @Override
    void close();
}
