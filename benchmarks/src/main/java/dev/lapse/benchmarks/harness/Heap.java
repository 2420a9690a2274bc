package dev.lapse.benchmarks.harness;

import javax.management.JMException;

/** Measures memory by the JVM's class histogram, which adds up the live objects exactly, under any collector. */
public final class Heap {
    private Heap() {}

    public static long liveBytes() throws JMException {
        String histogram = DiagnosticCommands.classHistogram();
        // Newer collectors list the gaps that they leave as arrays of filler.
        long filler = histogram
                .lines()
                .filter(row -> row.contains("jdk.internal.vm.Filler"))
                .mapToLong(Heap::bytes)
                .sum();
        return histogram
                        .lines()
                        .filter(row -> row.startsWith("Total"))
                        .mapToLong(Heap::bytes)
                        .sum()
                - filler;
    }

    private static long bytes(String row) {
        return Long.parseLong(row.strip().split("\\s+", -1)[2]);
    }
}
