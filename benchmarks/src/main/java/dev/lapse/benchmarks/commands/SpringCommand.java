package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Variant;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.benchmarks.harness.Workload;
import dev.lapse.spring.LapseAutoConfiguration;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Consumer;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of a {@code @Cacheable} call. All managers are behind the same compiled code of Spring's. */
@Command(
        name = "spring",
        description = "Compares a @Cacheable call through the starter and through Spring's Caffeine manager.")
public final class SpringCommand extends ReportingCommand {
    private static final int MAXIMUM = Variant.PLAIN.maximum();
    private static final Duration TTL = Duration.ofHours(1);
    private static final int THREADS = 2;
    private static final int CALLS_PER_CLOCK_READING = 256;

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 60.")
    int rounds = 60;

    @EnableCaching
    static class Service {
        @Cacheable("plain")
        public Object plain(Object key) {
            return key;
        }

        @Cacheable(cacheNames = "sync", sync = true)
        public Object sync(Object key) {
            return key;
        }
    }

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 10_000);
        print("%s, %d threads%n", platform(), THREADS);
        print("%-14s %-34s %10s %11s %14s", "", "", "million/s", "Lapse/this", "quartiles");
        try (WorkerThreads threads = new WorkerThreads(THREADS)) {
            for (Workload workload : List.of(Workload.READ, Workload.CHURN)) {
                Object[] requests = workload.requests(Variant.PLAIN);
                compare(threads, workload, requests, false);
                compare(threads, workload, requests, true);
            }
        }
    }

    private void compare(WorkerThreads threads, Workload workload, Object[] requests, boolean sync) throws Exception {
        try (var lapse = lapse();
                var pooled = caffeine(ForkJoinPool.commonPool());
                var inline = caffeine(Runnable::run)) {
            Map<String, Callable<Double>> slices = new LinkedHashMap<>();
            slices.put("Lapse", slice(threads, lapse, requests, sync));
            slices.put("Caffeine, common pool", slice(threads, pooled, requests, sync));
            slices.put("Caffeine, same thread", slice(threads, inline, requests, sync));
            Map<String, double[]> rates = Rounds.alternate(slices, rounds);
            rates.forEach((name, rate) -> {
                double[] ratios = Samples.ratios(requireNonNull(rates.get("Lapse")), rate);
                print(
                        "%-14s %-34s %10.2f %11.2f %6.2f to %.2f",
                        (workload == Workload.READ ? "hits" : "churn") + (sync ? ", sync" : ""),
                        name,
                        Samples.median(rate) / 1e6,
                        Samples.median(ratios),
                        Samples.percentile(25, ratios),
                        Samples.percentile(75, ratios));
            });
        }
    }

    private static Callable<Double> slice(
            WorkerThreads threads, AnnotationConfigApplicationContext context, Object[] requests, boolean sync) {
        Service service = context.getBean(Service.class);
        Consumer<Object> call = sync ? service::sync : service::plain;
        Arrays.stream(requests).limit(requests.length / 8).forEach(call);
        int[] positions = new int[THREADS];
        Arrays.setAll(positions, thread -> Workload.start(thread, THREADS));
        return () -> threads.rate(thread -> {
            long end = System.nanoTime() + Runner.SLICE_MILLIS * 1_000_000L;
            int start = positions[thread];
            int position = start;
            while (System.nanoTime() - end < 0) {
                for (int i = 0; i < CALLS_PER_CLOCK_READING; i++) {
                    call.accept(requests[position++ & (Workload.REQUESTS - 1)]);
                }
            }
            positions[thread] = position;
            return Integer.toUnsignedLong(position - start);
        });
    }

    private static AnnotationConfigApplicationContext lapse() {
        var context = new AnnotationConfigApplicationContext();
        Map<String, Object> properties = Map.of("lapse.defaults.maximum-size", MAXIMUM, "lapse.defaults.ttl", TTL);
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("benchmark", properties));
        context.register(Service.class, LapseAutoConfiguration.class);
        context.refresh();
        return context;
    }

    private static AnnotationConfigApplicationContext caffeine(Executor executor) {
        CaffeineCacheManager manager = new CaffeineCacheManager();
        manager.setCaffeine(
                Caffeine.newBuilder().maximumSize(MAXIMUM).expireAfterWrite(TTL).executor(executor));
        var context = new AnnotationConfigApplicationContext();
        context.registerBean(CacheManager.class, () -> manager);
        context.register(Service.class);
        context.refresh();
        return context;
    }
}
