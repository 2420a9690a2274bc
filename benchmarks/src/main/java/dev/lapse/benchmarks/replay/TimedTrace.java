package dev.lapse.benchmarks.replay;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A trace with times and lifetimes, worked out beforehand so that a replay times the caches alone. */
final class TimedTrace {
    /** In {@link #deadlines}, for a key that the trace has neither written nor deleted yet. */
    private static final long UNKNOWN = -1;

    final Trace trace;
    final Integer[] keys;
    final boolean expires;

    /** The keys as numbers below {@link #keyCount}. */
    final int[] requests;

    final int keyCount;

    private final TtlMix mix;
    private final long[] ttlByKey;
    private final int rate;

    /**
     * In a trace with writes, the deadline that each request's key has after that request, by the writes and deletes so
     * far. A miss stores its value with that deadline, and so stores none for a key that the trace shows to be absent.
     */
    private final long @Nullable [] deadlines;

    TimedTrace(Trace trace, TtlMix mix, int rate) {
        this.keyCount = Arrays.stream(trace.requests).max().orElseThrow() + 1;
        // Multiplying by an odd number keeps keys distinct, and lets their hashes collide as real ones do.
        Integer[] byNumber =
                IntStream.range(0, keyCount).mapToObj(key -> key * 0x2545F491).toArray(Integer[]::new);
        this.keys = Arrays.stream(trace.requests).mapToObj(key -> byNumber[key]).toArray(Integer[]::new);
        this.expires = mix.expires() || trace.hasTtls();
        this.mix = mix;
        this.requests = trace.requests;
        this.ttlByKey = IntStream.range(0, keyCount).mapToLong(mix::millisOf).toArray();
        this.trace = trace;
        this.rate = rate;
        boolean hasWrites = IntStream.range(0, requests.length)
                .anyMatch(request -> trace.opOf(request) != Op.READ && trace.opOf(request) != Op.DELETE);
        this.deadlines = hasWrites ? followWrites() : null;
    }

    private long[] followWrites() {
        long[] byKey = new long[keyCount];
        Arrays.fill(byKey, UNKNOWN);
        long[] byRequest = new long[requests.length];
        for (int request = 0; request < requests.length; request++) {
            long now = timeOf(request);
            long old = byKey[requests[request]];
            long renewed = now + ttlOf(request);
            byRequest[request] = switch (trace.opOf(request)) {
                case READ -> old;
                case WRITE -> renewed;
                case ADD, UPDATE -> old > now ? old : renewed;
                case REPLACE -> old > now || old == UNKNOWN ? renewed : old;
                case DELETE -> now;
            };
            byKey[requests[request]] = byRequest[request];
        }
        return byRequest;
    }

    boolean isRead(int request) {
        return trace.opOf(request) == Op.READ;
    }

    /** Returns the deadline of the value that a write or a miss stores at a time. If that has come, it stores none. */
    long deadlineOf(int request, long now) {
        if (deadlines != null && deadlines[request] != UNKNOWN) {
            return deadlines[request];
        }
        return isRead(request) ? now + ttlOf(request) : now;
    }

    /** Tells whether the hit ratio depends on an order of requests that several threads would not keep. */
    boolean needsOneThread() {
        return trace.hasTimes() || trace.reads < requests.length;
    }

    String describeTtls() {
        return trace.hasTtls() ? "the trace's own, or else " + mix : mix.toString();
    }

    /** The clock stands still during a batch, so a batch spans at most 20 ms. Longer batches mean less contention. */
    int requestsPerBatch() {
        return Math.max(1, Math.min(64, rate / 50));
    }

    long timeOf(int request) {
        return trace.hasTimes() ? trace.timeOf(request) : (request - request % requestsPerBatch()) * 1000L / rate;
    }

    long seconds() {
        return trace.hasTimes() ? timeOf(requests.length - 1) / 1000 : requests.length / rate;
    }

    boolean weighted() {
        return trace.weighted();
    }

    int weightOf(int request) {
        return trace.weightOf(request);
    }

    /** A write that could have had a TTL, and has none, never expires. */
    private long ttlOf(int request) {
        if (trace.ttlOf(request) != Times.NO_TTL) {
            return trace.ttlOf(request);
        }
        return trace.hasTtls() && !isRead(request) ? TtlMix.NONE.toMillis() : ttlByKey[requests[request]];
    }
}
