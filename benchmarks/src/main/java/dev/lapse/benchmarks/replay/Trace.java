package dev.lapse.benchmarks.replay;

import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.harness.Zipf;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A sequence of requests, with the keys numbered from 0. It has weights, operations, times and TTLs for each request or for none. */
final class Trace {
    final String name;

    /** Lines that tell the user how the file's columns were read. */
    final List<String> description;

    final int[] requests;
    final long distinctKeys;

    final long reads;
    private final int @Nullable [] weights;
    private final Op @Nullable [] ops;
    private final long @Nullable [] times;
    private final long @Nullable [] ttls;

    Trace(String name, List<String> description, int[] requests, int @Nullable [] weights) {
        this(name, description, requests, weights, null, null, null);
    }

    Trace(
            String name,
            List<String> description,
            int[] requests,
            int @Nullable [] weights,
            Op @Nullable [] ops,
            long @Nullable [] times,
            long @Nullable [] ttls) {
        this.name = name;
        this.description = description;
        this.requests = requests;
        this.weights = weights;
        this.ops = ops;
        this.times = times;
        this.ttls = ttls;
        this.distinctKeys = firstUses().count();
        this.reads = IntStream.range(0, requests.length)
                .filter(request -> opOf(request) == Op.READ)
                .count();
    }

    /** Servers log a request when it ends, and rotated logs are often joined newest first. Equal times keep their order. */
    Trace inOrderOfTime() {
        long[] given = times;
        if (given == null) {
            return this;
        }
        long[] sorted = Arrays.stream(given).sorted().toArray();
        if (Arrays.equals(sorted, given)) {
            return this;
        }
        // A request's rank by time is above its index, so that no number need be boxed to be sorted.
        int[] order = IntStream.range(0, given.length)
                .mapToLong(request -> (long) Arrays.binarySearch(sorted, given[request]) << Integer.SIZE | request)
                .sorted()
                .mapToInt(rankAndIndex -> (int) rankAndIndex)
                .toArray();
        return new Trace(
                name,
                description,
                Arrays.stream(order).map(request -> requests[request]).toArray(),
                weights == null
                        ? null
                        : Arrays.stream(order).map(this::weightOf).toArray(),
                ops == null ? null : Arrays.stream(order).mapToObj(this::opOf).toArray(Op[]::new),
                sorted,
                ttls == null
                        ? null
                        : Arrays.stream(order).mapToLong(this::ttlOf).toArray());
    }

    static Trace zipf(int keys, int requests) {
        return of("Zipf 0.99", Zipf.ranks(keys, requests));
    }

    static Trace of(String name, int... requests) {
        return new Trace(name, List.of(), requests, null);
    }

    boolean weighted() {
        return weights != null;
    }

    /** Returns a request's weight, which is 1 in a trace without weights. */
    int weightOf(int request) {
        return weights == null ? 1 : weights[request];
    }

    Op opOf(int request) {
        return ops == null ? Op.READ : ops[request];
    }

    boolean hasTimes() {
        return times != null;
    }

    /** Returns the milliseconds since the first request, in a trace that has times. */
    long timeOf(int request) {
        return requireNonNull(times)[request] - times[0];
    }

    boolean hasTtls() {
        return ttls != null;
    }

    long ttlOf(int request) {
        return ttls == null ? Times.NO_TTL : ttls[request];
    }

    /** Returns what the distinct keys weigh together, each at its first request. */
    long totalWeight() {
        return firstUses().mapToLong(this::weightOf).sum();
    }

    private IntStream firstUses() {
        BitSet seenKeys = new BitSet();
        BitSet firstUses = new BitSet();
        for (int request = 0; request < requests.length; request++) {
            if (opOf(request) != Op.DELETE && !seenKeys.get(requests[request])) {
                firstUses.set(request);
                seenKeys.set(requests[request]);
            }
        }
        return firstUses.stream();
    }
}
