package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.WorkerThreads;
import dev.lapse.redis.NearCache;
import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Measures a near cache's hit and miss, and how long a local copy stays after a write. The command starts its own
 * server.
 */
@Command(
        name = "redis",
        description = "Compares a near cache's hit and miss with a GET and a plain hit, and times invalidation.")
public final class RedisCommand extends ReportingCommand {
    private static final Duration TTL = Duration.ofHours(1);
    private static final String[] KEYS =
            IntStream.range(0, 1000).mapToObj(i -> "user:" + i).toArray(String[]::new);
    private static final String NEAR = "Near cache, local hit";
    private static final String PREFIX = "p:";
    private static final String MISS = "Near cache, local miss";
    private static final int BATCH = 100;
    private static final int WRITES_PER_ROUND = 500;

    @Option(names = "--server", paramLabel = "PROGRAM", description = "The server to start. Default: redis-server.")
    String program = "redis-server";

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 40.")
    int rounds = 40;

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 1000);
        try (RedisServer server = RedisServer.start(program, this::badInput);
                RedisClient client = RedisClient.create(server.uri());
                RedisClient otherClient = RedisClient.create(server.uri());
                NearCache<String, String> near = connect(client);
                NearCache<String, String> other = connect(otherClient)) {
            print("%s", platform());
            Function<String, @Nullable String> get = client.connect().sync()::get;
            compareHits(near, get);
            compareMisses(client, get);
            timeInvalidation(near, other);
        }
    }

    private static NearCache<String, String> connect(RedisClient client) {
        return NearCache.builder(client, StringCodec.UTF8)
                .maximumLocalTtl(TTL)
                .defaultTtl(TTL)
                .build();
    }

    private void compareHits(NearCache<String, String> near, Function<String, @Nullable String> get) throws Exception {
        Cache<String, String> plain = Cache.<String, String>builder()
                .maximumSize(10_000)
                .defaultTtl(TTL)
                .build();
        for (String key : KEYS) {
            near.set(key, key);
            plain.set(key, key);
        }
        print("%n%-8s %-26s %12s %12s %18s", "threads", "", "ns a call", "this/near", "quartiles");
        for (int count = 1; count <= 2; count++) {
            try (WorkerThreads threads = new WorkerThreads(count)) {
                Map<String, Callable<Double>> slices = new LinkedHashMap<>();
                slices.put(NEAR, slice(threads, () -> readAll(near)));
                slices.put("Lapse, hit", slice(threads, () -> readAll(plain)));
                slices.put("Lettuce, GET", slice(threads, () -> readAll(get)));
                Map<String, double[]> rates = Rounds.alternate(slices, rounds);
                for (var row : rates.entrySet()) {
                    double[] ratios = Samples.ratios(requireNonNull(rates.get(NEAR)), row.getValue());
                    print(
                            "%-8d %-26s %,12.1f %,12.2f %,8.2f to %,.2f",
                            count,
                            row.getKey(),
                            count * 1e9 / Samples.median(row.getValue()),
                            Samples.median(ratios),
                            Samples.percentile(25, ratios),
                            Samples.percentile(75, ratios));
                }
            }
        }
    }

    /** The cache is too small for its keys, so each read goes to the server, stores a copy and evicts another. */
    private void compareMisses(RedisClient client, Function<String, @Nullable String> get) throws Exception {
        try (WorkerThreads thread = new WorkerThreads(1);
                NearCache<String, String> small = NearCache.builder(client, StringCodec.UTF8)
                        .keyPrefix(PREFIX)
                        .maximumSize(BATCH)
                        .build();
                NearCache<String, String> noPrefix = NearCache.builder(client, StringCodec.UTF8)
                        .maximumSize(BATCH)
                        .build()) {
            readAll(key -> {
                small.set(key, requireNonNull(get.apply(key)), TTL);
                return key;
            });
            Map<String, Callable<Double>> slices = new LinkedHashMap<>();
            slices.put(MISS, slice(thread, () -> readAll(small::get)));
            slices.put("Near cache, miss with no prefix", slice(thread, () -> readAll(noPrefix::get)));
            slices.put("Near cache, getAll of " + BATCH, slice(thread, () -> readInBatches(small)));
            slices.put("Lettuce, GET", slice(thread, () -> readAll(get)));
            Map<String, double[]> rates = Rounds.alternate(slices, rounds);
            print("%n%-35s %12s %12s %18s", "one thread", "ns a key", "miss/this", "quartiles");
            rates.forEach((name, rate) -> {
                double[] ratios = Samples.ratios(rate, requireNonNull(rates.get(MISS)));
                print(
                        "%-35s %,12.0f %,12.2f %,8.2f to %,.2f",
                        name,
                        1e9 / Samples.median(rate),
                        Samples.median(ratios),
                        Samples.percentile(25, ratios),
                        Samples.percentile(75, ratios));
            });
            if (small.stats().localHits() + noPrefix.stats().localHits() > 0) {
                fail("a read that was meant to miss found a local copy");
            }
        }
    }

    private static void readInBatches(NearCache<String, String> near) {
        for (int from = 0; from < KEYS.length; from += BATCH) {
            requireNonNull(
                    near.getAll(Arrays.asList(KEYS).subList(from, from + BATCH)).get(KEYS[from]));
        }
    }

    private static Callable<Double> slice(WorkerThreads threads, Runnable readAll) {
        return () -> threads.rate(thread -> {
            long end = System.nanoTime() + Runner.SLICE_MILLIS * 1_000_000L;
            long calls = 0;
            for (; System.nanoTime() - end < 0; calls += KEYS.length) {
                readAll.run();
            }
            return calls;
        });
    }

    // Each cache has its own loop: a shared call site would slow both hits, and bring their ratio closer to 1.
    private static void readAll(NearCache<String, String> near) {
        for (String key : KEYS) {
            requireNonNull(near.get(key));
        }
    }

    private static void readAll(Cache<String, String> plain) {
        for (String key : KEYS) {
            requireNonNull(plain.get(key));
        }
    }

    private static void readAll(Function<String, @Nullable String> get) {
        for (String key : KEYS) {
            requireNonNull(get.apply(key));
        }
    }

    /** Times each write until the reader has counted its invalidation, by when the reader's copy is gone. */
    @SuppressWarnings(
            "ThreadPriorityCheck") // Spinning would starve the threads being timed, and sleeping is too coarse.
    private void timeInvalidation(NearCache<String, String> reader, NearCache<String, String> writer) {
        double[] fromCall = new double[rounds * WRITES_PER_ROUND];
        double[] fromReturn = new double[fromCall.length];
        String key = KEYS[0];
        for (int write = -fromCall.length / 2; write < fromCall.length; write++) {
            String value = "" + write;
            long invalidations = reader.stats().invalidations();
            long called = System.nanoTime();
            writer.set(key, value);
            long returned = System.nanoTime();
            while (reader.stats().invalidations() == invalidations && System.nanoTime() - returned < 10e9) {
                Thread.yield();
            }
            long ended = System.nanoTime();
            fromCall[Math.max(write, 0)] = (ended - called) / 1e6;
            fromReturn[Math.max(write, 0)] = (ended - returned) / 1e6;
            if (!value.equals(reader.get(key))) {
                fail("a local copy was served after its invalidation");
                return;
            }
        }
        print("%n%-35s %10s %10s %10s", "ms until the other copy is gone", "median", "99%", "worst");
        printDelays("from the call of set", fromCall);
        printDelays("from its return", fromReturn);
    }

    private void printDelays(String label, double[] delays) {
        print(
                "%-35s %10.3f %10.3f %10.3f",
                label, Samples.median(delays), Samples.percentile(99, delays), Samples.percentile(100, delays));
    }
}
