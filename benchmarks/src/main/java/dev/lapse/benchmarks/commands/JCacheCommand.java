package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.caches.JCacheAdapter.ProviderKind;
import dev.lapse.benchmarks.harness.JCacheRunner;
import dev.lapse.benchmarks.harness.JCacheRunner.Call;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Variant;
import dev.lapse.benchmarks.harness.Workload;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of the two JCache providers. Each row takes the faster of Caffeine's configurations. */
@Command(name = "jcache", description = "Compares get, put and invoke on Lapse's JCache provider and on Caffeine's.")
public final class JCacheCommand extends ReportingCommand {
    private static final int THREADS = 2;

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 21.")
    int rounds = 21;

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 10_000);
        print("%s, %d threads, by reference, million calls a second%n", platform(), THREADS);
        print("%-18s %8s %9s %7s %14s", "", "Lapse", "Caffeine", "ratio", "quartiles");
        Object[] requests = Workload.READ.requests(Variant.PLAIN);
        double sumOfLogs = 0;
        for (Call call : Call.values()) {
            for (boolean expires : List.of(false, true)) {
                sumOfLogs += Math.log(compare(call, expires, requests));
            }
        }
        print("%-37s %7.2f", "geometric mean", Math.exp(sumOfLogs / (2 * Call.values().length)));
    }

    /** Prints a row, and returns its median ratio. */
    private double compare(Call call, boolean expires, Object[] requests) throws Exception {
        Map<ProviderKind, Callable<Runner>> runners = new EnumMap<>(ProviderKind.class);
        for (ProviderKind provider : ProviderKind.values()) {
            runners.put(provider, () -> JCacheRunner.isolated(provider, call, expires, requests, THREADS));
        }
        Map<ProviderKind, double[]> rates = Rounds.alternateRunners(runners, THREADS, rounds);
        double[] lapse = requireNonNull(rates.remove(ProviderKind.LAPSE));
        double[] caffeine = Collections.max(rates.values(), Comparator.comparingDouble(Samples::median));
        double[] ratios = Samples.ratios(lapse, caffeine);
        print(
                "%-18s %8.1f %9.1f %7.2f %6.2f to %.2f",
                call.name().toLowerCase(Locale.ROOT) + (expires ? ", TTL" : ", size only"),
                Samples.median(lapse) / 1e6,
                Samples.median(caffeine) / 1e6,
                Samples.median(ratios),
                Samples.percentile(25, ratios),
                Samples.percentile(75, ratios));
        return Samples.median(ratios);
    }
}
