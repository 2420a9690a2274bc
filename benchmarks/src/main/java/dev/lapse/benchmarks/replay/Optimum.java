package dev.lapse.benchmarks.replay;

import java.util.Arrays;
import java.util.TreeSet;

/**
 * A cache that knows the future. It keeps the keys that are needed soonest, and none that will expire first. Without
 * expiry that is Belady's optimum. With it, it is close: a miss at the right moment renews a deadline, which it does not
 * exploit.
 */
final class Optimum {
    private static final int NEVER = -1;

    private final Script script;

    /** For each request, the next one for the same key. */
    private final int[] nextUse;

    Optimum(Script script) {
        this.script = script;
        nextUse = new int[script.requests.length];
        int[] upcoming = new int[script.keyCount];
        Arrays.fill(upcoming, NEVER);
        for (int request = nextUse.length - 1; request >= 0; request--) {
            nextUse[request] = upcoming[script.requests[request]];
            upcoming[script.requests[request]] = request;
        }
    }

    long hits(long maximum) {
        // Each cached key stands here as the request that will hit it.
        TreeSet<Integer> awaited = new TreeSet<>();
        long[] deadlines = new long[script.keyCount];
        long hits = 0;
        for (int request = 0; request < nextUse.length; request++) {
            int key = script.requests[request];
            if (awaited.remove(request)) {
                hits++;
            } else {
                deadlines[key] = script.timeOf(request) + script.ttlOf(request);
            }
            if (nextUse[request] != NEVER && script.timeOf(nextUse[request]) < deadlines[key]) {
                awaited.add(nextUse[request]);
                if (awaited.size() > maximum) {
                    awaited.pollLast();
                }
            }
        }
        return hits;
    }
}
