package dev.lapse.benchmarks.replay;

import java.util.Arrays;
import java.util.BitSet;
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
     * In a trace with writes, until when each request's key exists at its source, by the writes, deletes and TTLs so far.
     * No value is stored for longer, so a miss stores none for a key that the trace shows to be absent.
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
        BitSet seen = new BitSet();
        long[] byRequest = new long[requests.length];
        for (int request = 0; request < requests.length; request++) {
            int key = requests[request];
            Op op = trace.opOf(request);
            long now = timeOf(request);
            long ttl = trace.ttlOf(request);
            byKey[key] = deadlineAfter(op, byKey[key], now + (ttl == Times.NO_TTL ? TtlMix.NONE.toMillis() : ttl), now);
            // A cache's own log gives a read that found nothing a size of 0.
            boolean hasNoValue = op == Op.READ
                    ? weightOf(request) == 0
                    : !seen.get(key) && (op == Op.REPLACE || op == Op.SHORTEN || op == Op.CHANGE);
            byRequest[request] = hasNoValue ? now : byKey[key];
            seen.set(key);
        }
        return byRequest;
    }

    private static long deadlineAfter(Op op, long old, long renewed, long now) {
        return switch (op) {
            case READ -> old;
            case WRITE -> renewed;
            case ADD, UPDATE -> old > now ? old : renewed;
            case REPLACE -> old > now || old == UNKNOWN ? renewed : old;
            case SHORTEN -> old == UNKNOWN ? renewed : Math.min(old, renewed);
            case CHANGE -> old == UNKNOWN ? renewed : old;
            case DELETE -> now;
        };
    }

    boolean isRead(int request) {
        return trace.opOf(request) == Op.READ;
    }

    /** Returns the deadline of the value that a write or a miss stores at a time. If that has come, it stores none. */
    long deadlineOf(int request, long now) {
        long ttl = trace.ttlOf(request) == Times.NO_TTL ? ttlByKey[requests[request]] : trace.ttlOf(request);
        if (deadlines == null || deadlines[request] == UNKNOWN) {
            return isRead(request) ? now + ttl : now;
        }
        return trace.hasTtls() ? deadlines[request] : Math.min(deadlines[request], now + ttl);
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
}
