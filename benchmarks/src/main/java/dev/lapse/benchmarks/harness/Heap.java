package dev.lapse.benchmarks.harness;

import java.lang.management.ManagementFactory;
import javax.management.JMException;

/** Measures memory by the JVM's class histogram, which adds up the live objects exactly. */
public final class Heap {
    /**
     * The serial collector leaves some garbage in place, disguised as arrays, except in every fourth full collection.
     */
    private static final int SERIAL_COLLECTIONS = 4;

    private Heap() {}

    public static long liveBytes() throws JMException {
        boolean serial = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .anyMatch(collector -> collector.getName().equals("MarkSweepCompact"));
        long least = histogramBytes();
        for (int collection = 1; serial && collection < SERIAL_COLLECTIONS; collection++) {
            least = Math.min(least, histogramBytes());
        }
        return least;
    }

    private static long histogramBytes() throws JMException {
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
