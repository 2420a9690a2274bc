package dev.lapse.benchmarks.replay;

import java.util.Arrays;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * A cache that knows the future. This cache keeps the keys that are needed soonest, and none that will expire before
 * its next use. Without expiry that is Belady's optimum. With expiry it is only close to the optimum: a deliberate miss
 * could renew a deadline, and this cache never misses on purpose.
 */
final class OptimalCache {
    private static final int NEVER = -1;

    private final TimedTrace timedTrace;

    /** For each request, the next one for the same key, if that is a read. */
    private final int[] nextUse;

    OptimalCache(TimedTrace timedTrace) {
        this.timedTrace = timedTrace;
        nextUse = new int[timedTrace.requests.length];
        int[] upcoming = new int[timedTrace.keyCount];
        Arrays.fill(upcoming, NEVER);
        for (int request = nextUse.length - 1; request >= 0; request--) {
            nextUse[request] = upcoming[timedTrace.requests[request]];
            upcoming[timedTrace.requests[request]] = timedTrace.isRead(request) ? request : NEVER;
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
                deadlines[key] = timedTrace.deadlineOf(request, timedTrace.timeOf(request));
            }
            if (isUsedAgainBefore(request, deadlines[key])) {
                nextHits.add(nextUse[request]);
                if (nextHits.size() > maximum) {
                    nextHits.pollLast();
                }
            }
        }
        return hits;
    }

    /**
     * Returns a number of hits that no cache of this maximum weight can exceed. The true optimum with weights is
     * NP-hard.
     *
     * <p>A hit costs the entry's weight times the number of requests for which the entry was held since its last use.
     * Over the whole trace a cache can spend at most its maximum times the number of requests, so no cache has more
     * hits than the cheapest ones that fit into that budget.
     */
    long upperBoundOnHits(long maximumWeight) {
        // A cached value has the weight and the deadline of the request that stored it, which may be any earlier
        // request for its key.
        int[] leastWeights = new int[timedTrace.keyCount];
        Arrays.fill(leastWeights, Integer.MAX_VALUE);
        long[] latestDeadlines = new long[timedTrace.keyCount];
        LongStream.Builder costs = LongStream.builder();
        for (int request = 0; request < nextUse.length; request++) {
            int key = timedTrace.requests[request];
            long deadline = timedTrace.deadlineOf(request, timedTrace.timeOf(request));
            if (deadline > timedTrace.timeOf(request)) {
                leastWeights[key] = Math.min(leastWeights[key], timedTrace.weightOf(request));
            }
            latestDeadlines[key] = timedTrace.isRead(request) ? Math.max(latestDeadlines[key], deadline) : deadline;
            if (leastWeights[key] <= maximumWeight && isUsedAgainBefore(request, latestDeadlines[key])) {
                costs.add((long) leastWeights[key] * (nextUse[request] - request));
            }
        }
        double budget = (double) maximumWeight * nextUse.length;
        long hits = 0;
        for (long cost : costs.build().sorted().toArray()) {
            budget -= (double) cost;
            if (budget < 0) {
                break;
            }
            hits++;
        }
        return hits;
    }

    private boolean isUsedAgainBefore(int request, long deadline) {
        return nextUse[request] != NEVER && timedTrace.timeOf(nextUse[request]) < deadline;
    }
}
