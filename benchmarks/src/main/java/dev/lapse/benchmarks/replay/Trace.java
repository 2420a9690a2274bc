package dev.lapse.benchmarks.replay;

import dev.lapse.benchmarks.harness.Zipf;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A sequence of requests, with the keys numbered from 0, and with a weight for each request or for none. */
final class Trace {
    final String name;

    /** Lines that tell the user how the file's columns were read. */
    final List<String> description;

    final int[] requests;
    final long distinctKeys;

    private final int @Nullable [] weights;

    Trace(String name, List<String> description, int[] requests, int @Nullable [] weights) {
        this.name = name;
        this.description = description;
        this.requests = requests;
        this.weights = weights;
        this.distinctKeys = firstUses().count();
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

    /** Returns what the distinct keys weigh together, each at its first request. */
    long totalWeight() {
        return firstUses().mapToLong(this::weightOf).sum();
    }

    private IntStream firstUses() {
        BitSet seenKeys = new BitSet();
        BitSet firstUses = new BitSet();
        for (int request = 0; request < requests.length; request++) {
            firstUses.set(request, !seenKeys.get(requests[request]));
            seenKeys.set(requests[request]);
        }
        return firstUses.stream();
    }
}
