package dev.lapse.spring;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The misses of one {@link CacheHandle} that still wait for their put. Thread-safe. */
final class Misses {
    private static final int MAX_REMEMBERED = 256;

    /**
     * A read after which its caller computes the value.
     *
     * @param key the key that was read
     * @param scope the scope that it was read in
     * @param time a time of the {@link ChangeLog} from before the computation
     * @param isFill true if the key had no value, and the put that follows is certainly this caller's result
     */
    record Miss(Object key, Scope scope, long time, boolean isFill) {
        void store(Scope target, @Nullable Object result) {
            if (isFill) {
                target.fill(key, result, time);
            } else {
                target.putOrEvict(key, result, time);
            }
        }
    }

    @GuardedBy("this")
    private final Deque<Miss> waiting = new ArrayDeque<>(1);

    /** A handle that has missed twice is shared by several calls, whose puts cannot be told apart. */
    @GuardedBy("this")
    private boolean isShared;

    @GuardedBy("this")
    private boolean hasMissed;

    synchronized void add(Miss miss) {
        isShared = hasMissed;
        hasMissed = true;
        if (waiting.size() == MAX_REMEMBERED) {
            waiting.removeFirst();
        }
        waiting.addLast(miss);
    }

    /** Removes and returns the oldest miss of the key. */
    synchronized @Nullable Miss take(Object key) {
        for (Iterator<Miss> misses = waiting.iterator(); misses.hasNext(); ) {
            Miss miss = misses.next();
            if (Objects.deepEquals(miss.key, key)) {
                misses.remove();
                return isShared ? new Miss(key, miss.scope, miss.time, false) : miss;
            }
        }
        return null;
    }
}
