package dev.lapse.benchmarks.replay;

import java.util.Arrays;
import java.util.TreeSet;

/**
 * A cache that knows the future. This cache keeps the keys that are needed soonest, and none that will expire before
 * its next use. Without expiry that is Belady's optimum. With expiry it is only close to the optimum: a deliberate miss
 * could renew a deadline, and this cache never misses on purpose.
 */
final class OptimalCache {
    private static final int NEVER = -1;

    private final TimedTrace timedTrace;

    /** For each request, the next one for the same key. */
    private final int[] nextUse;

    OptimalCache(TimedTrace timedTrace) {
        this.timedTrace = timedTrace;
        nextUse = new int[timedTrace.requests.length];
        int[] upcoming = new int[timedTrace.keyCount];
        Arrays.fill(upcoming, NEVER);
        for (int request = nextUse.length - 1; request >= 0; request--) {
            nextUse[request] = upcoming[timedTrace.requests[request]];
            upcoming[timedTrace.requests[request]] = request;
        }
    }

    long hits(long maximum) {
        // For each cached key, the number of the request that will hit that key.
        TreeSet<Integer> nextHits = new TreeSet<>();
        long[] deadlines = new long[timedTrace.keyCount];
        long hits = 0;
        for (int request = 0; request < nextUse.length; request++) {
            int key = timedTrace.requests[request];
            if (nextHits.remove(request)) {
                hits++;
            } else {
                deadlines[key] = timedTrace.timeOf(request) + timedTrace.ttlOf(request);
            }
            if (nextUse[request] != NEVER && timedTrace.timeOf(nextUse[request]) < deadlines[key]) {
                nextHits.add(nextUse[request]);
                if (nextHits.size() > maximum) {
                    nextHits.pollLast();
                }
            }
        }
        return hits;
    }
}
