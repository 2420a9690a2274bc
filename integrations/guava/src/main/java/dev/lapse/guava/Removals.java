package dev.lapse.guava;

import static com.google.common.util.concurrent.Uninterruptibles.awaitUninterruptibly;

import com.google.common.cache.AbstractCache.StatsCounter;
import com.google.common.cache.RemovalCause;
import com.google.common.cache.RemovalListener;
import com.google.common.cache.RemovalNotification;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/** Passes Lapse's notifications on to a listener and the statistics of Guava's. Thread-safe. */
final class Removals<K, V> implements dev.lapse.RemovalListener<K, V> {
    static final System.Logger LOG = System.getLogger("dev.lapse.guava");

    private static final Duration MAX_WAIT = Duration.ofSeconds(1);

    /** A call of the listener that has not returned. */
    private record Call(Thread thread, CountDownLatch ended) {}

    private final Set<Call> calls = ConcurrentHashMap.newKeySet();
    private final @Nullable RemovalListener<? super K, ? super V> listener;
    private final @Nullable StatsCounter stats;

    Removals(@Nullable RemovalListener<? super K, ? super V> listener, @Nullable StatsCounter stats) {
        this.listener = listener;
        this.stats = stats;
    }

    boolean hasListener() {
        return listener != null;
    }

    @Override
    public void onRemoval(K key, V value, dev.lapse.RemovalCause cause) {
        if (stats != null && (cause == dev.lapse.RemovalCause.EVICTED || cause == dev.lapse.RemovalCause.EXPIRED)) {
            stats.recordEviction();
        }
        notify(
                key,
                value,
                switch (cause) {
                    case EXPIRED -> RemovalCause.EXPIRED;
                    case EVICTED -> RemovalCause.SIZE;
                    case REMOVED -> RemovalCause.EXPLICIT;
                    case REPLACED -> RemovalCause.REPLACED;
                });
    }

    /** Follows a write. Guava reports a value that is replaced by itself, and Lapse does not. */
    void onReplaced(K key, @Nullable V old, V value) {
        if (old == value) {
            notify(key, value, RemovalCause.REPLACED);
        }
    }

    private void notify(K key, V value, RemovalCause cause) {
        if (listener != null) {
            Call call = new Call(Thread.currentThread(), new CountDownLatch(1));
            try {
                calls.add(call);
                listener.onRemoval(RemovalNotification.create(key, value, cause));
            } catch (Throwable failure) {
                LOG.log(Level.WARNING, "Exception thrown by removal listener", failure);
            } finally {
                calls.remove(call);
                call.ended.countDown();
            }
        }
    }

    /**
     * Waits for the listener on other threads, since Lapse's own may have taken an expired entry. The wait is limited,
     * because Guava has none: its callers may hold a lock that the listener needs.
     */
    void awaitOtherThreads() {
        long start = System.nanoTime();
        for (Call call : List.copyOf(calls)) {
            if (call.thread != Thread.currentThread()
                    && !awaitUninterruptibly(call.ended, MAX_WAIT.minusNanos(System.nanoTime() - start))) {
                return;
            }
        }
    }
}
