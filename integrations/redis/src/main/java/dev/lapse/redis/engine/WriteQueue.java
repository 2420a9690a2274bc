package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one cache's writes in order when their callers do not wait for them. A write starts after the earlier writes of
 * its key and the earlier clears, and a clear after the earlier writes. Thread-safe, and never blocks.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes a write's future.
final class WriteQueue<K> {
    /** The last write of each key. */
    private final Map<K, Write> writes = new ConcurrentHashMap<>();

    /** Completes when every clear so far has ended, and never fails. Written under the lock. */
    private volatile CompletableFuture<?> clears = completedFuture(true);

    private final Executor background;

    WriteQueue(Executor background) {
        this.background = background;
    }

    private final class Write {
        final CompletableFuture<Boolean> result = new CompletableFuture<>();
        final CompletableFuture<?> earlierClears = clears;

        /** Null once it has started. The queue's lock guards it. */
        @Nullable
        Supplier<CompletableFuture<Boolean>> command;
    }

    /** Tells whether a write or clear of the key has yet to end. */
    boolean holds(K key) {
        return writes.containsKey(key) || !clears.isDone();
    }

    /** Returns a future that completes when the key's writes so far have ended, and never fails. */
    CompletableFuture<?> after(K key) {
        Write last = writes.get(key);
        return last == null ? clears : Futures.settled(CompletableFuture.allOf(last.result, clears));
    }

    /** As {@link #after}, for all keys. */
    CompletableFuture<?> afterAll() {
        return CompletableFuture.allOf(clears, afterWrites());
    }

    private CompletableFuture<?> afterWrites() {
        return Futures.settled(
                Futures.all(writes.values().stream().map(write -> write.result).toList()));
    }

    /**
     * Adds a write.
     *
     * @param supersedes true to take the place of a write of the key that has not started, which keeps a key's queue
     *     short however fast it is written
     */
    @SuppressWarnings("ReferenceEquality")
    CompletableFuture<Boolean> add(K key, Supplier<CompletableFuture<Boolean>> command, boolean supersedes) {
        Write write;
        CompletableFuture<?> earlier;
        synchronized (this) {
            Write last = writes.get(key);
            if (supersedes && last != null && last.command != null && last.earlierClears == clears) {
                last.command = command;
                return last.result;
            }
            earlier = after(key);
            write = new Write();
            write.command = command;
            writes.put(key, write);
        }
        afterwards(earlier)
                .thenRun(() -> Futures.relay(
                        Futures.start(take(write)).whenComplete((result, failure) -> writes.remove(key, write)),
                        write.result));
        return write.result;
    }

    /** Goes on on another thread, since writes that fail at once would otherwise nest as deep as the queue is long. */
    private CompletableFuture<?> afterwards(CompletableFuture<?> earlier) {
        return earlier.isDone() ? earlier : Futures.settled(earlier.thenRunAsync(() -> {}, background));
    }

    private synchronized Supplier<CompletableFuture<Boolean>> take(Write write) {
        Supplier<CompletableFuture<Boolean>> command = requireNonNull(write.command);
        write.command = null;
        return command;
    }

    CompletableFuture<Boolean> addClear(Supplier<CompletableFuture<Boolean>> command) {
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        CompletableFuture<?> earlier;
        synchronized (this) {
            earlier = afterWrites();
            clears = CompletableFuture.allOf(clears, Futures.settled(result));
        }
        Futures.relay(earlier.thenCompose(done -> command.get()), result);
        return result;
    }
}
