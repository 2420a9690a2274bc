package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.spring.LapseAutoConfiguration;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of a {@code @Cacheable} hit on a cache in Redis. The command starts its own server. */
@Command(
        name = "spring-redis",
        description = "Compares a @Cacheable hit through the starter's two levels and through RedisCacheManager.")
public final class SpringRedisCommand extends ReportingCommand {
    private static final Duration TTL = Duration.ofHours(1);
    private static final Duration WARM_UP = Duration.ofSeconds(15);
    private static final List<Long> NUMBERS = LongStream.range(0, 1000).boxed().toList();
    private static final List<String> TEXTS =
            NUMBERS.stream().map(id -> "user:" + id).toList();
    private static final String LAPSE = "Lapse";
    private static final String SPRING = "RedisCacheManager";

    @Option(names = "--server", paramLabel = "PROGRAM", description = "The server to start. Default: redis-server.")
    String program = "redis-server";

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 30.")
    int rounds = 30;

    @EnableCaching
    static class Service {
        private final LongAdder runs = new LongAdder();

        @Cacheable("users")
        public String plain(Object key) {
            runs.increment();
            return "the name of " + key;
        }

        @Cacheable(cacheNames = "users", sync = true)
        public String sync(Object key) {
            return plain(key);
        }

        public long runs() {
            return runs.sum();
        }
    }

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 1000);
        try (RedisServer server = RedisServer.start(program, this::badInput);
                var lapseContext = context(server.uri(), true);
                var springContext = context(server.uri(), false)) {
            Service lapse = lapseContext.getBean(Service.class);
            Service spring = springContext.getBean(Service.class);
            NUMBERS.forEach(spring::plain);
            TEXTS.forEach(spring::plain);
            warmUp(spring);
            warmUp(lapse);
            print("%s", platform());
            print(
                    "%-8s %-20s %10s %14s %10s %18s",
                    "threads", "", "Lapse, ns", "Spring's, ns", "faster by", "quartiles");
            for (int count = 1; count <= 2; count++) {
                compare(count, "String keys", TEXTS, lapse::plain, spring::plain);
                compare(count, "Long keys", NUMBERS, lapse::plain, spring::plain);
                compare(count, "String keys, sync", TEXTS, lapse::sync, spring::sync);
            }
            if (lapse.runs() > 0 || spring.runs() != NUMBERS.size() + TEXTS.size()) {
                fail("a call that was meant to hit ran its method");
            }
        }
    }

    /** Spring's interceptor and Lettuce take longer to be compiled than the first comparison's own warm-up lasts. */
    private static void warmUp(Service service) {
        long end = System.nanoTime() + WARM_UP.toNanos();
        while (System.nanoTime() - end < 0) {
            TEXTS.forEach(service::plain);
            NUMBERS.forEach(service::plain);
            TEXTS.forEach(service::sync);
        }
    }

    private void compare(int count, String label, List<?> keys, Consumer<Object> lapse, Consumer<Object> spring)
            throws Exception {
        try (WorkerThreads threads = new WorkerThreads(count)) {
            Map<String, Callable<Double>> slices = new LinkedHashMap<>();
            slices.put(LAPSE, slice(threads, keys, lapse));
            slices.put(SPRING, slice(threads, keys, spring));
            Map<String, double[]> rates = Rounds.alternate(slices, rounds);
            double[] lapseRates = requireNonNull(rates.get(LAPSE));
            double[] springRates = requireNonNull(rates.get(SPRING));
            double[] ratios = Samples.ratios(lapseRates, springRates);
            print(
                    "%-8d %-20s %,10.0f %,14.0f %,10.0f %,11.0f to %,.0f",
                    count,
                    label,
                    count * 1e9 / Samples.median(lapseRates),
                    count * 1e9 / Samples.median(springRates),
                    Samples.median(ratios),
                    Samples.percentile(25, ratios),
                    Samples.percentile(75, ratios));
        }
    }

    private static Callable<Double> slice(WorkerThreads threads, List<?> keys, Consumer<Object> call) {
        return () -> threads.rate(thread -> {
            long end = System.nanoTime() + Runner.SLICE_MILLIS * 1_000_000L;
            long calls = 0;
            for (; System.nanoTime() - end < 0; calls += keys.size()) {
                keys.forEach(call);
            }
            return calls;
        });
    }

    /** Both contexts have the same Redis configuration, so they read the same keys. */
    private static AnnotationConfigApplicationContext context(RedisURI uri, boolean withLapse) {
        var context = new AnnotationConfigApplicationContext();
        var factory = new LettuceConnectionFactory(uri.getHost(), uri.getPort());
        var configuration = RedisCacheConfiguration.defaultCacheConfig().entryTtl(TTL);
        context.registerBean(LettuceConnectionFactory.class, () -> factory);
        context.registerBean(RedisCacheConfiguration.class, () -> configuration);
        context.register(Service.class);
        if (withLapse) {
            Map<String, Object> properties = Map.of("lapse.defaults.redis", true);
            context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("benchmark", properties));
            context.register(LapseAutoConfiguration.class);
        } else {
            context.registerBean(
                    CacheManager.class,
                    () -> RedisCacheManager.builder(factory)
                            .cacheDefaults(configuration)
                            .build());
        }
        context.refresh();
        return context;
    }
}
