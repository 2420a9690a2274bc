package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.spring.LapseAutoConfiguration;
import io.lettuce.core.RedisURI;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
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
    private static final List<String> KEYS =
            IntStream.range(0, 1000).mapToObj(id -> "user:" + id).toList();
    private static final String LAPSE = "Lapse";
    private static final String SPRING = "RedisCacheManager";

    @Option(names = "--server", paramLabel = "PROGRAM", description = "The server to start. Default: redis-server.")
    String program = "redis-server";

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 30.")
    int rounds = 30;

    /** It is known to be immutable, so callers share it. */
    record User(long id, String name, String email) implements Serializable {}

    /** A list may be mutable, so it is decoded for each call by default. */
    record Member(long id, String name, List<String> roles) implements Serializable {}

    @EnableCaching
    static class Service {
        private final LongAdder runs = new LongAdder();

        @Cacheable("users")
        public User user(String key) {
            runs.increment();
            return new User(runs.sum(), key, key + "@example.com");
        }

        @Cacheable(cacheNames = "users", sync = true)
        public User userWithSync(String key) {
            return user(key);
        }

        @Cacheable("members")
        public Member member(String key) {
            runs.increment();
            return new Member(runs.sum(), key, new ArrayList<>(List.of("reader", "writer")));
        }

        @Cacheable("shared")
        public Member sharedMember(String key) {
            return member(key);
        }

        public long runs() {
            return runs.sum();
        }
    }

    private record Call(String label, BiConsumer<Service, String> method) {}

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 1000);
        List<Call> calls = List.of(
                new Call("record", Service::user),
                new Call("record, sync", Service::userWithSync),
                new Call("with a list", Service::member),
                new Call("with a list, shared", Service::sharedMember));
        try (RedisServer server = RedisServer.start(program, this::badInput);
                var lapseContext = context(server.uri(), true);
                var springContext = context(server.uri(), false)) {
            Service lapse = lapseContext.getBean(Service.class);
            Service spring = springContext.getBean(Service.class);
            warmUp(spring, calls);
            long runs = spring.runs();
            warmUp(lapse, calls);
            print("%s", platform());
            print(
                    "%-8s %-20s %10s %14s %10s %18s",
                    "threads", "", "Lapse, ns", "Spring's, ns", "faster by", "quartiles");
            for (int count = 1; count <= 2; count++) {
                for (Call call : calls) {
                    compare(
                            count,
                            call.label,
                            key -> call.method.accept(lapse, key),
                            key -> call.method.accept(spring, key));
                }
            }
            if (lapse.runs() > 0 || spring.runs() != runs) {
                fail("a call that was meant to hit ran its method");
            }
        }
    }

    /** Spring's interceptor and Lettuce take longer to be compiled than the first comparison's own warm-up lasts. */
    private static void warmUp(Service service, List<Call> calls) {
        long end = System.nanoTime() + WARM_UP.toNanos();
        while (System.nanoTime() - end < 0) {
            calls.forEach(call -> KEYS.forEach(key -> call.method.accept(service, key)));
        }
    }

    private void compare(int count, String label, Consumer<String> lapse, Consumer<String> spring) throws Exception {
        try (WorkerThreads threads = new WorkerThreads(count)) {
            Map<String, Callable<Double>> slices = new LinkedHashMap<>();
            slices.put(LAPSE, slice(threads, lapse));
            slices.put(SPRING, slice(threads, spring));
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

    private static Callable<Double> slice(WorkerThreads threads, Consumer<String> call) {
        return () -> threads.rate(thread -> {
            long end = System.nanoTime() + Runner.SLICE_MILLIS * 1_000_000L;
            long calls = 0;
            for (; System.nanoTime() - end < 0; calls += KEYS.size()) {
                KEYS.forEach(call);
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
            Map<String, Object> properties =
                    Map.of("lapse.defaults.redis", true, "lapse.caches.shared.share-values", true);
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
