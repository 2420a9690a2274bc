package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import com.google.common.math.Quantiles;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Variant;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.benchmarks.harness.Workload;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Phaser;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times single writes while many threads write without a pause. */
@Command(name = "latency", description = "Compares the 99.9th percentile of a set's time with Caffeine's.")
public final class LatencyCommand extends ReportingCommand {
    private static final int SETS_PER_ROUND = Workload.REQUESTS / 2;

    @Option(names = "--threads", paramLabel = "N", description = "Default: 64.")
    int threads = 64;

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 10.")
    int rounds = 10;

    @Override
    protected void run() throws Exception {
        checkRange("--threads", threads, 1, 1024);
        checkRange("--rounds", rounds, 1, 10_000);
        print("%s. The 99.9th percentile of a set on %d threads, in microseconds.", platform(), threads);
        print("%-10s %10s %10s", "keys of", "Lapse", "Caffeine");
        for (Workload workload : List.of(Workload.UPDATE, Workload.CHURN)) {
            Object[] keys = workload.requests(Variant.PLAIN);
            try (WorkerThreads workers = new WorkerThreads(threads);
                    CacheUnderTest lapse = Setting.TTL.lapse(Setting.TTL.maximum(), () -> {});
                    CacheUnderTest caffeine = Setting.TTL.caffeine(Setting.TTL.maximum(), () -> {})) {
                Map<CacheUnderTest, Callable<Double>> measurements = new LinkedHashMap<>();
                measurements.put(lapse, () -> percentileMicros(lapse, keys, workers));
                measurements.put(caffeine, () -> percentileMicros(caffeine, keys, workers));
                Map<CacheUnderTest, double[]> micros = Rounds.alternate(measurements, rounds);
                print(
                        "%-10s %10.1f %10.1f",
                        workload.name().toLowerCase(Locale.ROOT),
                        Samples.median(requireNonNull(micros.get(lapse))),
                        Samples.median(requireNonNull(micros.get(caffeine))));
            }
        }
    }

    private double percentileMicros(CacheUnderTest cache, Object[] keys, WorkerThreads workers)
            throws InterruptedException, ExecutionException {
        int sets = SETS_PER_ROUND / threads;
        double[] nanos = new double[sets * threads];
        Phaser ready = new Phaser(threads);
        workers.rate(thread -> {
            ready.arriveAndAwaitAdvance();
            for (int set = 0; set < sets; set++) {
                Object key = keys[Workload.start(thread, threads) + set];
                Value value = Value.forKey(key);
                long start = System.nanoTime();
                cache.set(key, value);
                nanos[thread * sets + set] = (double) (System.nanoTime() - start);
            }
            return sets;
        });
        cache.cleanUp();
        return Quantiles.scale(1000).index(999).computeInPlace(nanos) / 1e3;
    }
}
