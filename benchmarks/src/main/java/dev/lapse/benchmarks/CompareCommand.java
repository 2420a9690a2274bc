package dev.lapse.benchmarks;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.Callable;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of throughput. */
@Command(
        name = "compare",
        description = "Compares throughput. The caches take turns in 60 ms slices of one JVM, in shuffled order, and "
                + "each ratio is the median over the rounds.")
final class CompareCommand extends Report {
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
    List<Contender> caches;

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 30.")
    int rounds = 30;

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draws the results, as a PNG.")
    @Nullable
    Path chartFile;

    private final Chart chart = new Chart();

    @Override
    protected void run() throws Exception {
        List<Contender> contenders = checkedContenders();
        print("%s", platform());
        for (Variant variant : variants) {
            for (Workload workload : workloads.stream().filter(variant::suits).toList()) {
                Object[] requests = workload.requests(variant);
                for (int threads : threadCounts) {
                    report(
                            title(variant, workload, threads),
                            measure(contenders, workload, variant, requests, threads));
                }
            }
        }
        if (chartFile != null) {
            chart.save(chartFile, "Throughput, with the fastest Caffeine as 1 (" + platform() + ")");
        }
    }

    private List<Contender> checkedContenders() {
        checkRange("--rounds", rounds, 1, 10_000);
        threadCounts.forEach(threads -> checkRange("--threads", threads, 1, 1024));
        if (variants.stream().noneMatch(variant -> workloads.stream().anyMatch(variant::suits))) {
            throw badInput("none of these --variants applies to any of these --workloads");
        }
        if (caches != null && !caches.stream().allMatch(Contender::isAvailable)) {
            throw badInput(
                    "LAPSE_KERNEL needs 64-bit Linux, native access, and Java 22 or later for both the build and the run");
        }
        if (caches != null
                && !caches.stream().allMatch(cache -> variants.stream().anyMatch(variant -> variant.suits(cache)))) {
            throw badInput("these --variants apply to Lapse and Caffeine alone, not to all of these --caches");
        }
        List<Contender> contenders = Stream.of(Contender.values())
                .filter(cache ->
                        cache == Contender.LAPSE || (caches == null ? cache.isAvailable() : caches.contains(cache)))
                .toList();
        if (chartFile != null && contenders.stream().noneMatch(Contender::isCaffeine)) {
            throw badInput("--chart needs a Caffeine among the --caches, as its unit");
        }
        checkChartFile(chartFile);
        return contenders;
    }

    private static String title(Variant variant, Workload workload, int threads) {
        return ((variant == Variant.PLAIN ? "" : variant + ", ") + workload + ", threads: " + threads)
                .toLowerCase(Locale.ROOT);
    }

    private Map<Contender, double[]> measure(
            List<Contender> contenders, Workload workload, Variant variant, Object[] requests, int threads)
            throws Exception {
        List<IntToLongFunction> lanes = new ArrayList<>();
        try (Threads team = new Threads(threads)) {
            Map<Contender, Callable<Double>> slices = new EnumMap<>(Contender.class);
            for (Contender contender : contenders) {
                // With no bound, the floor would soon hold every key of the churn.
                if (variant.suits(contender) && !(contender == Contender.FLOOR && workload == Workload.CHURN)) {
                    IntToLongFunction lane = Lane.isolated(contender, workload, variant, requests, threads);
                    lanes.add(lane);
                    slices.put(contender, () -> team.rate(lane));
                }
            }
            return Turns.take(slices, rounds);
        } finally {
            for (IntToLongFunction lane : lanes) {
                ((AutoCloseable) lane).close();
            }
        }
    }

    private static String twoPlaces(double ratio) {
        return String.format(Locale.ROOT, "%.2f", ratio);
    }

    private void report(String title, Map<Contender, double[]> rates) {
        print(
                "%n%-42s %10s %11s %14s %14s %13s",
                title, "million/s", "Lapse/this", "quartiles", "this/Caffeine", "this/cache2k");
        double[] lapse = requireNonNull(rates.get(Contender.LAPSE));
        double[] cache2k = rates.get(Contender.CACHE2K);
        rates.forEach((contender, rate) -> {
            double[] ratios = Paired.ratios(lapse, rate);
            OptionalDouble lead = rates.entrySet().stream()
                    .filter(row -> row.getKey().isCaffeine())
                    .mapToDouble(row -> Paired.median(Paired.ratios(rate, row.getValue())))
                    .min();
            print(
                    "%-42s %10.1f %11.2f %6.2f to %4.2f %14s %13s",
                    contender.label,
                    Paired.median(rate) / 1e6,
                    Paired.median(ratios),
                    Paired.percentile(25, ratios),
                    Paired.percentile(75, ratios),
                    lead.isEmpty() ? "" : twoPlaces(lead.getAsDouble()),
                    cache2k == null ? "" : twoPlaces(Paired.median(Paired.ratios(rate, cache2k))));
            if (!contender.isCaffeine()) {
                lead.ifPresent(ratio -> chart.add(title, contender.label, ratio));
            }
        });
    }
}
