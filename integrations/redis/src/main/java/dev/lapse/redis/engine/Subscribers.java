package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The caches that use the same connections, and so receive their invalidations. A connection tracks either prefixes or
 * single keys, so a client has one group for each. Thread-safe.
 */
final class Subscribers {
    /** Receives the events that invalidate local copies. Called on Lettuce's I/O threads, so it must not block. */
    interface Listener {
        /** Returns how the names of the cache's keys begin. */
        String prefix();

        void onKeyChanged(byte[] name);

        void onOwnWrite(byte[] name);

        void onOwnClear(String prefix);

        void onFlushed();

        void onSessionEnded();
    }

    final boolean tracksKeys;
    private final Map<String, List<Listener>> byPrefix = new ConcurrentHashMap<>();

    /** With the prefixes' lengths, a name's listeners are found without a look at every cache. */
    private final Set<Integer> prefixLengths = new CopyOnWriteArraySet<>();

    private final AtomicBoolean hasWarned = new AtomicBoolean();

    /** Whether the last server that was asked to track refused. */
    private volatile boolean isRefused;

    Subscribers(boolean tracksKeys) {
        this.tracksKeys = tracksKeys;
    }

    synchronized void add(Listener listener) {
        prefixLengths.add(listener.prefix().length());
        byPrefix.computeIfAbsent(listener.prefix(), prefix -> new CopyOnWriteArrayList<>())
                .add(listener);
    }

    synchronized void remove(Listener listener) {
        List<Listener> listeners = requireNonNull(byPrefix.get(listener.prefix()));
        listeners.remove(listener);
        if (listeners.isEmpty()) {
            byPrefix.remove(listener.prefix());
        }
    }

    boolean isEmpty() {
        return byPrefix.isEmpty();
    }

    /** Passes an event to the caches that may have the given key. */
    void forEachOf(byte[] name, Consumer<Listener> event) {
        String text = Names.of(name);
        for (int length : prefixLengths) {
            if (length <= text.length()) {
                byPrefix.getOrDefault(text.substring(0, length), List.of()).forEach(event);
            }
        }
    }

    void forEach(Consumer<Listener> event) {
        byPrefix.values().forEach(listeners -> listeners.forEach(event));
    }

    /** Takes a server's answer to a request for tracking: null, or the reason why it refused. */
    void onTrackingAnswer(@Nullable String refusal) {
        isRefused = refusal != null;
        if (refusal != null && hasWarned.compareAndSet(false, true)) {
            OccasionalWarning.LOG.log(
                    System.Logger.Level.WARNING,
                    "Redis cannot report changes to this client, so no local copies are kept and every read asks the"
                            + " server: " + refusal);
        }
    }

    boolean isRefused() {
        return isRefused;
    }
}
