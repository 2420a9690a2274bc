package dev.lapse.redis.engine;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Combines futures. Stateless. */
final class Futures {
    private Futures() {}

    /** Returns a future that completes when all the given futures have, and fails if any has failed. */
    static CompletableFuture<?> all(Collection<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(new CompletableFuture<?>[0]));
    }

    /** As {@link #all}, with the results in the same order. */
    static <T> CompletableFuture<List<T>> results(List<CompletableFuture<T>> futures) {
        return all(futures)
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    /** Runs the first step of some work, so that an exception from it fails the future. */
    static <T extends @Nullable Object> CompletableFuture<T> start(Supplier<CompletableFuture<T>> step) {
        try {
            return step.get();
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    /** Returns a future that completes when the given one does, and never fails. */
    static CompletableFuture<?> settled(CompletableFuture<?> future) {
        return future.handle((result, failure) -> true);
    }

    /** Gives a future the outcome of another. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback passes the outcome on.
    static <T extends @Nullable Object> void relay(CompletableFuture<T> from, CompletableFuture<T> to) {
        from.whenComplete((result, failure) -> {
            if (failure == null) {
                to.complete(result);
            } else {
                to.completeExceptionally(failure);
            }
        });
    }

    /** Returns an executor that gives each task a new daemon thread. */
    static Executor newThread(String name) {
        return task -> daemon(name, task).start();
    }

    @SuppressWarnings("ThreadPriorityCheck")
    static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(rootGroup(), task, name, 0, false);
        thread.setDaemon(true);
        thread.setPriority(Thread.NORM_PRIORITY);
        return thread;
    }

    /** A new thread would otherwise join its creator's group, which may limit its priority or be destroyed. */
    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }
}
