package dev.lapse.jcache;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import javax.cache.event.CacheEntryListenerException;
import org.jspecify.annotations.Nullable;

/** One event's turn at one synchronous listener, which comes when the key's previous event is done. Any thread. */
final class Delivery {
    /** The deliveries whose turn has come while this thread is in {@link #runInLoop}. */
    private static final ThreadLocal<@Nullable Queue<Runnable>> READY = new ThreadLocal<>();

    final CompletableFuture<@Nullable Void> done;
    private final @Nullable CompletableFuture<@Nullable Void> previous;
    private final Runnable callListener;

    Delivery(
            @Nullable CompletableFuture<@Nullable Void> previous,
            CompletableFuture<@Nullable Void> done,
            Runnable callListener) {
        this.previous = previous;
        this.done = done;
        this.callListener = callListener;
    }

    /** Runs every delivery on this thread, and then throws the first failure. */
    static void runAll(List<Delivery> deliveries) {
        CacheEntryListenerException first = null;
        for (Delivery delivery : deliveries) {
            try {
                delivery.runInTurn();
            } catch (Throwable failure) {
                if (first == null) {
                    first = failure instanceof CacheEntryListenerException own
                            ? own
                            : new CacheEntryListenerException(failure);
                } else if (failure != first) {
                    first.addSuppressed(failure);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    private void runInTurn() {
        if (previous != null && !previous.isDone()) {
            if (UserCode.isRunning()) {
                // The previous event's listener may be this thread, or be waiting for it.
                runLater(Delivery::runInLoop);
                return;
            }
            previous.join();
        }
        run();
    }

    /** The end of one delivery starts the next, which would overflow the stack if they ran inside each other. */
    private static void runInLoop(Runnable first) {
        Queue<Runnable> ready = READY.get();
        if (ready != null) {
            ready.add(first);
            return;
        }
        ready = new ArrayDeque<>();
        READY.set(ready);
        try {
            for (Runnable next = first; next != null; next = ready.poll()) {
                next.run();
            }
        } finally {
            READY.remove();
        }
    }

    /** Has an executor run the delivery when its turn comes. A failure is logged. */
    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its failure.
    void runLater(Executor executor) {
        Runnable task = () -> Listener.logFailureOf(this::run);
        if (previous == null) {
            executor.execute(task);
        } else {
            previous.thenRunAsync(task, executor);
        }
    }

    private void run() {
        try {
            callListener.run();
        } finally {
            done.complete(null);
        }
    }
}
