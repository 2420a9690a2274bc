package dev.lapse.engine.background;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps listeners from running on a thread that is in the middle of a load, of any cache. A listener may ask for the
 * key that is loading, or wait for a load that does. The deliveries that fall to such a thread are postponed until its
 * outermost load has completed. Any thread.
 */
public final class LoadScope {
    private static final int DEPTH = 0;
    private static final int HAS_POSTPONED = 1;

    /** An array, so that a pooled thread holds no class of ours. */
    private static final ThreadLocal<int[]> STATE = ThreadLocal.withInitial(() -> new int[2]);

    /** For each cache, how many notifications the thread must deliver to reduce its backlog. */
    private static final ThreadLocal<@Nullable Map<RemovalDispatcher<?, ?>, Long>> POSTPONED = new ThreadLocal<>();

    private LoadScope() {}

    /** Runs and completes some loads, then runs their callbacks, and then makes any postponed deliveries. */
    public static void run(Runnable loads, Runnable callbacks) {
        int[] state = STATE.get();

        state[DEPTH]++;
        try {
            loads.run();
        } finally {
            state[DEPTH]--;
        }
        callbacks.run();
        if (state[DEPTH] == 0 && state[HAS_POSTPONED] != 0) {
            state[HAS_POSTPONED] = 0;
            Map<RemovalDispatcher<?, ?>, Long> postponed = POSTPONED.get();
            POSTPONED.remove();
            if (postponed != null) {
                postponed.forEach(RemovalDispatcher::reduceBacklog);
            }
        }
    }

    /** Tells whether the calling thread is in the middle of a load. */
    public static boolean isActive() {
        return STATE.get()[DEPTH] > 0;
    }

    static void postpone(RemovalDispatcher<?, ?> dispatcher, long deliveries) {
        STATE.get()[HAS_POSTPONED] = 1;
        Map<RemovalDispatcher<?, ?>, Long> postponed = POSTPONED.get();
        if (postponed == null) {
            postponed = new HashMap<>();
            POSTPONED.set(postponed);
        }
        postponed.merge(dispatcher, deliveries, Long::sum);
    }
}
