package dev.lapse.benchmarks.commands;

import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import java.util.List;
import java.util.function.LongSupplier;

/** A call on a cache with a known result, such as a count, whose time is compared with that of other such calls. */
record TimedQuery(String label, LongSupplier call, long expected) {
    private static final int ROUNDS = 20;

    /** Alternates between the queries, and prints each query's time and its ratio to the first query's. */
    static void compare(ReportingCommand report, List<TimedQuery> queries) {
        System.gc();
        double[][] nanos = new double[queries.size()][ROUNDS];
        for (int round = -ROUNDS / 2; round < ROUNDS; round++) {
            for (int i = 0; i < queries.size(); i++) {
                nanos[i][Math.max(round, 0)] = queries.get(i).nanosPerCall();
            }
        }
        report.print("%s%n%n%-44s %14s %14s", ReportingCommand.platform(), "", "ns a call", "this/first");
        for (int i = 0; i < queries.size(); i++) {
            report.print(
                    "%-44s %,14.0f %,14.2f",
                    queries.get(i).label, Samples.median(nanos[i]), Samples.median(Samples.ratios(nanos[i], nanos[0])));
        }
    }

    private double nanosPerCall() {
        long start = System.nanoTime();
        long calls = 0;
        for (long batch = 1; System.nanoTime() - start < Runner.SLICE_MILLIS * 1_000_000L; batch *= 2) {
            for (long i = 0; i < batch; i++) {
                if (call.getAsLong() != expected) {
                    throw new IllegalStateException(label + " gave a wrong answer");
                }
            }
            calls += batch;
        }
        return (double) (System.nanoTime() - start) / calls;
    }
}
