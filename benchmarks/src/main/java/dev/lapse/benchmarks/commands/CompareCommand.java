package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.harness.BarChart;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Variant;
import dev.lapse.benchmarks.harness.Workload;
import dev.lapse.benchmarks.harness.WorkloadRunner;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of throughput. */
@Command(
        name = "compare",
        description = "Compares throughput. The caches alternate in 60 ms slices of one JVM, in shuffled order, and "
                + "each ratio is the median over the rounds.")
public final class CompareCommand extends ReportingCommand {
    @Option(names = "--threads", split = ",", paramLabel = "N", description = "Thread counts. Default: 2.")
    List<Integer> threadCounts = List.of(2);

    @Option(names = "--workloads", split = ",", paramLabel = "NAME", description = "Default: ${COMPLETION-CANDIDATES}.")
    List<Workload> workloads = List.of(Workload.values());

    @Option(
            names = "--variants",
            split = ",",
            paramLabel = "NAME",
            description = "Of ${COMPLETION-CANDIDATES}. Default: PLAIN. The others run Lapse and Caffeine alone.")
    List<Variant> variants = List.of(Variant.PLAIN);

    @Option(
            names = "--caches",
            split = ",",
            paramLabel = "NAME",
            description = "Default: ${COMPLETION-CANDIDATES}. LAPSE_KERNEL needs Java 22 and Linux.")
    @Nullable
    List<CacheKind> caches;

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 30.")
    int rounds = 30;

    @Option(
            names = "--chart",
            paramLabel = "FILE",
            description = "Also draws the results, as an SVG if FILE ends in .svg, otherwise as a PNG.")
    @Nullable
    Path chartFile;

    private final BarChart chart = new BarChart();

    @Override
    protected void run() throws Exception {
        List<CacheKind> kinds = checkedKinds();
        print("%s", platform());
        for (Variant variant : variants) {
            for (Workload workload :
                    workloads.stream().filter(variant::appliesTo).toList()) {
                Object[] requests = workload.requests(variant);
                for (int threads : threadCounts) {
                    report(title(variant, workload, threads), measure(kinds, workload, variant, requests, threads));
                }
            }
        }
        if (chartFile != null) {
            chart.save(chartFile, "Throughput, with the fastest Caffeine as 1 (" + platform() + ")");
        }
    }

    private List<CacheKind> checkedKinds() {
        checkRange("--rounds", rounds, 1, 10_000);
        threadCounts.forEach(threads -> checkRange("--threads", threads, 1, 1024));
        if (variants.stream().noneMatch(variant -> workloads.stream().anyMatch(variant::appliesTo))) {
            throw badInput("none of these --variants applies to any of these --workloads");
        }
        if (caches != null && !caches.stream().allMatch(CacheKind::isAvailable)) {
            throw badInput(
                    "LAPSE_KERNEL needs 64-bit Linux, native access, and Java 22 or later for both the build and the run");
        }
        if (caches != null
                && !caches.stream()
                        .allMatch(cache -> variants.stream().anyMatch(variant -> variant.appliesTo(cache)))) {
            throw badInput("these --variants apply to Lapse and Caffeine alone, not to all of these --caches");
        }
        List<CacheKind> kinds = Stream.of(CacheKind.values())
                .filter(cache ->
                        cache == CacheKind.LAPSE || (caches == null ? cache.isAvailable() : caches.contains(cache)))
                .toList();
        if (chartFile != null && kinds.stream().noneMatch(CacheKind::isCaffeine)) {
            throw badInput("--chart needs a Caffeine among the --caches, as its unit");
        }
        checkChartFile(chartFile);
        return kinds;
    }

    private static String title(Variant variant, Workload workload, int threads) {
        return ((variant == Variant.PLAIN ? "" : variant + ", ") + workload + ", threads: " + threads)
                .toLowerCase(Locale.ROOT);
    }

    private Map<CacheKind, double[]> measure(
            List<CacheKind> kinds, Workload workload, Variant variant, Object[] requests, int threads)
            throws Exception {
        Map<CacheKind, Callable<Runner>> runners = new EnumMap<>(CacheKind.class);
        for (CacheKind kind : kinds) {
            // The bare map has no maximum, so it would soon hold every key of the churn.
            if (variant.appliesTo(kind) && !(kind == CacheKind.FLOOR && workload == Workload.CHURN)) {
                runners.put(kind, () -> WorkloadRunner.isolated(kind, workload, variant, requests, threads));
            }
        }
        return Rounds.alternateRunners(runners, threads, rounds);
    }

    private static String twoPlaces(double ratio) {
        return String.format(Locale.ROOT, "%.2f", ratio);
    }

    private void report(String title, Map<CacheKind, double[]> rates) {
        print(
                "%n%-42s %10s %11s %14s %14s %13s",
                title, "million/s", "Lapse/this", "quartiles", "this/Caffeine", "this/cache2k");
        double[] lapse = requireNonNull(rates.get(CacheKind.LAPSE));
        double[] cache2k = rates.get(CacheKind.CACHE2K);
        rates.forEach((kind, rate) -> {
            double[] ratios = Samples.ratios(lapse, rate);
            OptionalDouble lead = rates.entrySet().stream()
                    .filter(row -> row.getKey().isCaffeine())
                    .mapToDouble(row -> Samples.median(Samples.ratios(rate, row.getValue())))
                    .min();
            print(
                    "%-42s %10.1f %11.2f %6.2f to %4.2f %14s %13s",
                    kind.label,
                    Samples.median(rate) / 1e6,
                    Samples.median(ratios),
                    Samples.percentile(25, ratios),
                    Samples.percentile(75, ratios),
                    lead.isEmpty() ? "" : twoPlaces(lead.getAsDouble()),
                    cache2k == null ? "" : twoPlaces(Samples.median(Samples.ratios(rate, cache2k))));
            if (!kind.isCaffeine()) {
                lead.ifPresent(ratio -> chart.add(title, kind.label, ratio));
            }
        });
    }
}
