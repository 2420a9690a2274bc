package dev.lapse.redis.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes a blocking call out of asynchronous steps, by running the steps on the thread that waits. So the user's codec
 * and loader run on the caller's thread, and each protocol is written once.
 */
final class CallingThread implements Executor {
    @SuppressWarnings("UnnecessaryLambda") // It is recognised by its identity.
    private static final Runnable WAKE_UP = () -> {};

    private final BlockingQueue<Runnable> steps = new LinkedBlockingQueue<>();
    private final Executor background;

    @GuardedBy("this")
    private boolean hasLeft;

    /** Carries what the user's loader threw, which reaches the caller untouched. */
    @SuppressWarnings("serial") // It never leaves this package.
    private static final class LoaderFailure extends CompletionException {
        LoaderFailure(Throwable cause) {
            super(cause);
        }
    }

    private CallingThread(Executor background) {
        this.background = background;
    }

    /**
     * Starts some work and runs its steps until it is done. If the thread is interrupted, the remaining steps run in
     * the background, because other callers may be sharing the work.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback only wakes this thread.
    static <T extends @Nullable Object> T await(Executor background, Function<Executor, CompletableFuture<T>> work) {
        CallingThread thread = new CallingThread(background);
        CompletableFuture<T> result;
        try {
            result = work.apply(thread);
            result.whenComplete((value, failure) -> thread.steps.add(WAKE_UP));
            while (!result.isDone()) {
                thread.steps.take().run();
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            throw new RedisCommandInterruptedException(interrupt);
        } finally {
            thread.leave();
        }
        return valueOf(result);
    }

    /** Returns a blocking loader as a step, which runs only while the calling thread is still waiting. */
    static <A, R> Function<A, CompletableFuture<R>> loaderStep(Function<A, R> loader) {
        Thread caller = Thread.currentThread();
        return argument -> {
            try {
                if (Thread.currentThread() != caller) {
                    throw new RedisCommandInterruptedException(new InterruptedException());
                }
                R loaded = loader.apply(argument);
                if (caller.isInterrupted()) {
                    // What a loader returns when it is interrupted says nothing about the source.
                    throw new RedisCommandInterruptedException(new InterruptedException());
                }
                return CompletableFuture.completedFuture(loaded);
            } catch (Throwable failure) {
                return CompletableFuture.failedFuture(new LoaderFailure(failure));
            }
        };
    }

    private static <T extends @Nullable Object> T valueOf(CompletableFuture<T> done) {
        try {
            return done.join();
        } catch (CompletionException failed) {
            if (failed.getCause() instanceof RedisException own && !(failed instanceof LoaderFailure)) {
                // It was created on one of Lettuce's threads, whose stack says nothing about the call.
                own.fillInStackTrace();
            }
            throw Failures.<RuntimeException>throwUnchanged(Failures.unwrap(failed));
        }
    }

    @Override
    public synchronized void execute(Runnable step) {
        if (hasLeft) {
            background.execute(step);
        } else {
            steps.add(step);
        }
    }

    private synchronized void leave() {
        hasLeft = true;
        for (Runnable step; (step = steps.poll()) != null; ) {
            if (step != WAKE_UP) {
                background.execute(step);
            }
        }
    }
}
