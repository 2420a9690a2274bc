package dev.lapse.engine.background;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * A load or a delivery of notifications that a thread is in the middle of, linked to those that enclose it. It tells a
 * nested call what it must leave to the outer one. For one thread.
 */
public final class CallContext {
    /** From this depth on, nesting is checked or flattened, so that the stack does not overflow under a lock. */
    private static final int DEEP = 16;

    /** About 10 KB of stack when fully compiled, and up to 35 KB before that. */
    private static final int PROBE_FRAMES = 128;

    /** Holds the innermost context, and nothing between calls, so that a pooled thread holds no class of ours. */
    private static final ThreadLocal<@Nullable Object[]> INNERMOST = ThreadLocal.withInitial(() -> new Object[1]);

    private final @Nullable Object[] holder = INNERMOST.get();
    private final @Nullable CallContext outer = (CallContext) holder[0];
    private final int depth = outer == null ? 1 : outer.depth + 1;
    private final boolean inCallersListener;

    /** Stands for the cache. Null once only callbacks are left to run. */
    private @Nullable RemovalDispatcher<?, ?> cache;

    private @Nullable Queue<Runnable> deferredCallbacks = outer == null ? null : outer.deferredCallbacks;

    /** True for a delivery, and false for a load. */
    private final boolean isDelivery;

    /** True during the notification of a value that has never been in the cache. */
    boolean deliversUnstored;

    /** In a cache's outermost context, the notifications that the calls inside it have caused. */
    long caused;

    CallContext(RemovalDispatcher<?, ?> cache, boolean isDelivery, boolean inCaller) {
        this.cache = cache;
        this.isDelivery = isDelivery;
        inCallersListener = inCaller || (outer != null && outer.inCallersListener);
        holder[0] = this;
    }

    /** Begins a load. The caller must {@link #exit}. */
    public static CallContext enterLoad(RemovalDispatcher<?, ?> cache) {
        return new CallContext(cache, false, false);
    }

    public void exit() {
        holder[0] = outer;
    }

    private static @Nullable CallContext innermost() {
        return (CallContext) INNERMOST.get()[0];
    }

    /** Returns the calling thread's outermost context on a cache, or null if it has none. */
    static @Nullable CallContext outermost(RemovalDispatcher<?, ?> cache) {
        CallContext found = null;
        for (CallContext context = innermost(); context != null; context = context.outer) {
            found = context.cache == cache ? context : found;
        }
        return found;
    }

    /**
     * Tells whether the calling thread is inside a listener that one of its own calls, to any cache, is running. The
     * work that made that call cannot go on until the listener returns.
     */
    public static boolean isInCallersListener() {
        CallContext context = innermost();
        return context != null && context.inCallersListener;
    }

    static boolean isInLoad() {
        CallContext context = innermost();
        return context != null && context.cache != null && !context.isDelivery;
    }

    public static boolean isDeep() {
        CallContext context = innermost();
        return context != null && context.depth >= DEEP;
    }

    /**
     * Runs the callbacks of a load that has ended. Callbacks can end further loads, without limit, so deep in such a
     * chain they are queued instead of nested.
     */
    public void runCallbacks(Runnable callbacks) {
        cache = null;
        if (depth < DEEP) {
            callbacks.run();
        } else if (deferredCallbacks != null) {
            deferredCallbacks.add(callbacks);
        } else {
            Queue<Runnable> deferred = new ArrayDeque<>();
            deferredCallbacks = deferred;
            for (Runnable next = callbacks; next != null; next = deferred.poll()) {
                next.run();
            }
        }
    }

    /**
     * Deep among nested loads, throws {@link StackOverflowError} unless there is enough stack for another load. No
     * {@code finally} can stand in for this: an overflow may strike in the very call that unlocks.
     */
    public static void checkStack() {
        if (isDeep()) {
            descend(PROBE_FRAMES, 1, 2, 3, 4, 5, 6, 7, 8);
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
