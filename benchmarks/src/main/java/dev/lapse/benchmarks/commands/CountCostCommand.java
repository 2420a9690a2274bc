package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Variant;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.benchmarks.harness.Workload;
import dev.lapse.benchmarks.harness.WorkloadRunner;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of writers with and without a thread that counts. */
@Command(name = "count-cost", description = "Measures what a count each millisecond costs the writers.")
public final class CountCostCommand extends ReportingCommand {
    @Option(names = "--threads", split = ",", paramLabel = "N", description = "Numbers of writers. Default: 1,2.")
    List<Integer> threadCounts = List.of(1, 2);

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 60.")
    int rounds = 60;

    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 10_000);
        threadCounts.forEach(threads -> checkRange("--threads", threads, 1, 1024));
        print(
                "%s%n%nThroughput beside a thread that counts, or that only wakes, divided by throughput alone%n",
                platform());
        print("%-20s %8s %8s %8s %18s", "", "counts", "wakes", "calls", "slowest count, ms");
        try {
            for (Workload workload : List.of(Workload.UPDATE, Workload.CHURN)) {
                Object[] requests = workload.requests(Variant.PLAIN);
                for (int threads : threadCounts) {
                    measure(workload, requests, threads);
                }
            }
        } finally {
            timer.shutdownNow();
        }
    }

    private void measure(Workload workload, Object[] requests, int threads) throws Exception {
        LongAdder calls = new LongAdder();
        LongAccumulator slowest = new LongAccumulator(Math::max, 0);
        try (WorkloadRunner runner = new WorkloadRunner(
                        CacheKind.LAPSE.name(), workload.name(), Variant.PLAIN.name(), requests, threads);
                WorkerThreads workers = new WorkerThreads(threads)) {
            Map<String, Callable<Double>> slices = new LinkedHashMap<>();
            slices.put("alone", () -> workers.rate(runner::runSlice));
            slices.put("wakes", () -> rateWhileRepeating(() -> {}, workers, runner));
            slices.put(
                    "counts",
                    () -> rateWhileRepeating(
                            () -> {
                                long start = System.nanoTime();
                                runner.cache.count();
                                slowest.accumulate(System.nanoTime() - start);
                                calls.increment();
                            },
                            workers,
                            runner));
            Map<String, double[]> rates = Rounds.alternate(slices, rounds);
            print(
                    "%-20s %8.3f %8.3f %8d %18.1f",
                    workload.name().toLowerCase(Locale.ROOT) + ", threads: " + threads,
                    share(rates, "counts"),
                    share(rates, "wakes"),
                    calls.sum(),
                    slowest.get() / 1e6);
        }
    }

    private static double share(Map<String, double[]> rates, String name) {
        return Samples.median(Samples.ratios(requireNonNull(rates.get(name)), requireNonNull(rates.get("alone"))));
    }

    private double rateWhileRepeating(Runnable job, WorkerThreads workers, WorkloadRunner runner) throws Exception {
        Future<?> repeating = timer.scheduleAtFixedRate(job, 0, 1, TimeUnit.MILLISECONDS);
        double rate = workers.rate(runner::runSlice);
        if (!repeating.cancel(false)) {
            // A repeating task ends by itself only when it throws.
            repeating.get();
        }
        // The last call must finish.
        timer.submit(() -> {}).get(10, TimeUnit.SECONDS);
        return rate;
    }
}
