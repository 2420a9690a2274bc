package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Cell;
import dev.lapse.benchmarks.harness.Cell.Operation;
import dev.lapse.benchmarks.harness.CellKeys;
import dev.lapse.benchmarks.harness.CellRunner;
import dev.lapse.benchmarks.harness.Heap;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Workload;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import javax.management.JMException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures what {@link CacheBuilder#recordSizing} costs. */
@Command(name = "sizing-cost", description = "Measures the memory and the throughput that recordSizing() costs.")
public final class SizingCostCommand extends ReportingCommand {
    private static final List<Cell> CELLS = List.of(
            new Cell(Operation.READ, Setting.TTL),
            new Cell(Operation.READ, Setting.SIZE_ONLY),
            new Cell(Operation.READ, Setting.MAXIMUM_1000),
            new Cell(Operation.MIXED, Setting.TTL),
            new Cell(Operation.CHURN, Setting.TTL),
            new Cell(Operation.CHURN, Setting.SIZE_ONLY),
            new Cell(Operation.CHURN, Setting.MAXIMUM_1000));

    /** Enough to fill a cache of four times the maximum. */
    private static final int KEYS_PER_ENTRY = 5;

    @Option(
            names = "--sizes",
            split = ",",
            paramLabel = "N",
            description = "The maximums at which to measure memory, or 0 for none. Default: 3000,200000.")
    List<Integer> sizes = List.of(3000, 200_000);

    @Option(names = "--threads", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
    int threads = 2;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "After half as many to warm up; 0 leaves out throughput. Default: ${DEFAULT-VALUE}.")
    int rounds = 60;

    @Override
    protected void run() throws Exception {
        sizes.forEach(size -> checkRange("--sizes", size, 0, 10_000_000));
        checkRange("--threads", threads, 1, 1024);
        checkRange("--rounds", rounds, 0, 10_000);
        print("%s", platform());
        for (int size : sizes) {
            if (size > 0) {
                printMemory(size);
            }
        }
        if (rounds > 0) {
            print("%n%-24s %9s %9s %7s", "million a second", "with", "without", "ratio");
            for (Cell cell : CELLS) {
                printThroughput(cell);
            }
        }
    }

    private void printMemory(int maximum) throws JMException {
        Long[] keys = Workload.keys(KEYS_PER_ENTRY * maximum);
        print("%nKB more at a maximum of %,d", maximum);
        for (Eviction eviction : Eviction.values()) {
            for (Setting setting : List.of(Setting.SIZE_ONLY, Setting.TTL)) {
                CacheBuilder<Object, Value> builder =
                        setting.lapseBuilder(maximum, () -> {}).eviction(eviction);
                long without = bytes(builder, keys);
                long with = bytes(builder.recordSizing(), keys);
                print(
                        "%-24s %9d",
                        eviction.name().toLowerCase(Locale.ROOT) + "/" + setting.label, (with - without) / 1000);
            }
        }
    }

    /** Returns the heap that a full cache needs. */
    private static long bytes(CacheBuilder<Object, Value> builder, Long[] keys) throws JMException {
        // A first cache loads the classes, so that they are not counted.
        try (Cache<Object, Value> first = builder.build()) {
            Arrays.stream(keys).limit(20_000).forEach(key -> first.get(key, Value::forKey));
        }
        long before = Heap.liveBytes();
        try (Cache<Object, Value> cache = builder.build()) {
            Arrays.stream(keys).forEach(key -> cache.get(key, Value::forKey));
            return Heap.liveBytes() - before;
        }
    }

    /** Compares means. The simulation works in bursts, and a median would leave out the slices that have one. */
    private void printThroughput(Cell cell) throws Exception {
        CellKeys keys = new CellKeys(cell);
        Map<Boolean, Callable<Runner>> runners = new LinkedHashMap<>();
        runners.put(true, () -> CellRunner.lapseWithSizing(cell, keys, threads));
        runners.put(false, () -> CellRunner.lapse(cell, null, keys, threads));
        Map<Boolean, double[]> rates = Rounds.alternateRunners(runners, threads, rounds);
        double with = Arrays.stream(requireNonNull(rates.get(true))).average().orElseThrow();
        double without =
                Arrays.stream(requireNonNull(rates.get(false))).average().orElseThrow();
        print("%-24s %9.2f %9.2f %7.2f", cell.name(), with / 1e6, without / 1e6, with / without);
    }
}
