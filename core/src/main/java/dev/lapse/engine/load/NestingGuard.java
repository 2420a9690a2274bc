package dev.lapse.engine.load;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps loads that nest, through loaders or callbacks, from overflowing the stack in the cache's own code. No
 * {@code finally} can stand in for this: an overflow may strike after a lock is taken and before the {@code try}, or in
 * the call that unlocks. Any thread.
 */
final class NestingGuard {
    /** About 10 KB of stack when fully compiled, and up to 35 KB before that. */
    private static final int FRAMES = 128;

    private static final int DEEP = 16;

    /** How many loaders and callbacks the thread is in. An array, so that a pooled thread holds no class of ours. */
    private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private static final ThreadLocal<@Nullable Queue<Runnable>> DEFERRED = new ThreadLocal<>();

    private NestingGuard() {}

    static boolean isDeep() {
        return DEPTH.get()[0] >= DEEP;
    }

    static <T, R extends @Nullable Object> R call(Function<? super T, ? extends R> code, T argument) {
        int[] depth = DEPTH.get();
        depth[0]++;
        try {
            return code.apply(argument);
        } finally {
            depth[0]--;
        }
    }

    /** Callbacks can complete further loads, without limit. Deep in such a chain they are queued instead of nested. */
    static void runCallbacks(Runnable callbacks) {
        int[] depth;
        try {
            depth = DEPTH.get();
        } catch (OutOfMemoryError firstUseOnThisThread) {
            callbacks.run();
            return;
        }
        if (depth[0] >= DEEP) {
            runQueued(callbacks);
            return;
        }
        depth[0]++;
        try {
            callbacks.run();
        } finally {
            depth[0]--;
        }
    }

    private static void runQueued(Runnable callbacks) {
        Queue<Runnable> deferred = DEFERRED.get();
        if (deferred != null) {
            deferred.add(callbacks);
            return;
        }
        deferred = new ArrayDeque<>();
        DEFERRED.set(deferred);
        try {
            for (Runnable next = callbacks; next != null; next = deferred.poll()) {
                next.run();
            }
        } finally {
            DEFERRED.remove();
        }
    }

    /** In a nested load, throws {@link StackOverflowError} unless there is enough stack for its steps. */
    static void checkStack() {
        if (DEPTH.get()[0] > 0) {
            descend(FRAMES, 1, 2, 3, 4, 5, 6, 7, 8);
        }
    }

    /** The arguments are needed after the call, which keeps a compiled frame large. */
    private static long descend(int frames, long a, long b, long c, long d, long e, long f, long g, long h) {
        if (frames == 0) {
            return 0;
        }
        long below = descend(frames - 1, a + 1, b + 1, c + 1, d + 1, e + 1, f + 1, g + 1, h + 1);
        return (((below * a + b) * c + d) * e + f) * g + h;
    }
}
