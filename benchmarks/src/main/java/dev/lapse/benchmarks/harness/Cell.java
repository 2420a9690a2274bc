package dev.lapse.benchmarks.harness;

import static dev.lapse.benchmarks.caches.Setting.HOT_KEY;
import static dev.lapse.benchmarks.caches.Setting.IDLE_TIMEOUT;
import static dev.lapse.benchmarks.caches.Setting.JITTER;
import static dev.lapse.benchmarks.caches.Setting.LISTENER;
import static dev.lapse.benchmarks.caches.Setting.MAXIMUM_1000;
import static dev.lapse.benchmarks.caches.Setting.REFRESH;
import static dev.lapse.benchmarks.caches.Setting.SIZE_ONLY;
import static dev.lapse.benchmarks.caches.Setting.STATS;
import static dev.lapse.benchmarks.caches.Setting.TTL;
import static dev.lapse.benchmarks.caches.Setting.TTL_20MS;
import static dev.lapse.benchmarks.caches.Setting.WEIGHTS;

import dev.lapse.benchmarks.caches.Setting;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One cell of the throughput matrix: what the threads do, and how the cache is configured. */
public record Cell(Operation operation, Setting setting) {
    /** The matrix, in the order in which its cells run. */
    public static final List<Cell> ALL = Stream.of(
                    row(Operation.READ, TTL, SIZE_ONLY, IDLE_TIMEOUT, WEIGHTS, REFRESH, STATS, MAXIMUM_1000),
                    row(Operation.MIXED, TTL, SIZE_ONLY),
                    row(Operation.UPDATE, TTL, SIZE_ONLY, IDLE_TIMEOUT, WEIGHTS, JITTER, LISTENER, HOT_KEY),
                    row(Operation.MERGE, TTL, HOT_KEY),
                    row(Operation.CHURN, TTL, SIZE_ONLY, IDLE_TIMEOUT, WEIGHTS, LISTENER, TTL_20MS, MAXIMUM_1000),
                    row(Operation.LOAD_CHURN, TTL, SIZE_ONLY))
            .flatMap(cells -> cells)
            .toList();

    /** The cells that also run on 64 threads by default. */
    public static final List<Cell> FOR_MANY_THREADS = Stream.of(
                    row(Operation.READ, TTL),
                    row(Operation.MIXED, TTL),
                    row(Operation.UPDATE, TTL, HOT_KEY),
                    row(Operation.CHURN, TTL, SIZE_ONLY, MAXIMUM_1000),
                    row(Operation.LOAD_CHURN, TTL))
            .flatMap(cells -> cells)
            .toList();

    /** The four {@link Workload}s, and two that make another call with the same keys. */
    public enum Operation {
        READ("read", Workload.READ),
        MIXED("mixed", Workload.MIXED),
        UPDATE("update", Workload.UPDATE),
        /** Updates through {@code asMap().merge}. */
        MERGE("merge", Workload.UPDATE),
        CHURN("churn", Workload.CHURN),
        /** Churn through a {@code get} with a loader. */
        LOAD_CHURN("load-churn", Workload.CHURN);

        final String label;
        final Workload workload;

        Operation(String label, Workload workload) {
            this.label = label;
            this.workload = workload;
        }
    }

    private static Stream<Cell> row(Operation operation, Setting... settings) {
        return Stream.of(settings).map(setting -> new Cell(operation, setting));
    }

    /** Returns the name in tables and on the command line, such as {@code update/hot-key}. */
    public String name() {
        return operation.label + "/" + setting.label;
    }

    /** Tells whether a pattern matches the whole name, or the whole of either half. */
    public boolean matches(Pattern pattern) {
        return Stream.of(name(), operation.label, setting.label).anyMatch(pattern.asMatchPredicate());
    }

    Variant variant() {
        if (operation == Operation.LOAD_CHURN || setting == REFRESH) {
            return Variant.LOADER;
        }
        return setting == HOT_KEY ? Variant.HOT_KEY : Variant.PLAIN;
    }
}
