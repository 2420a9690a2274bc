package dev.lapse.benchmarks.replay;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import dev.lapse.benchmarks.commands.ReportingCommand;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Measures the error of {@link Cache#sizing}. */
@Command(
        name = "sizing",
        description = "Replays a trace on one thread through a cache with recordSizing(), and then through a real "
                + "cache of each maximum that it estimates. Prints the errors.")
public final class SizingCommand extends ReportingCommand {
    private static final long MOST = 1L << 50;
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(5);

    @Parameters(arity = "0..1", paramLabel = "TRACE", description = "As for replay.")
    @Nullable
    Path file;

    @Mixin
    TraceOptions traceOptions = new TraceOptions();

    @Option(
            names = "--generate",
            paramLabel = "KIND",
            description = "In place of a trace, one of ${COMPLETION-CANDIDATES}. Default: ZIPF.")
    @Nullable
    GeneratedTrace generated;

    @Option(
            names = {"--sizes", "--size"},
            split = ",",
            paramLabel = "N",
            converter = SizeConverter.class,
            description = "The maximums of the cache that estimates. Default: 5%% of the keys or of their weight.")
    List<Long> sizes = List.of();

    private volatile long now;

    @Override
    protected void run() {
        checkRange("--rate", traceOptions.rate(), 1, 1_000_000_000);
        if (traceOptions.weight == null && typedValues("--sizes").stream().anyMatch(SizeConverter::isInBytes)) {
            throw badInput(SizeConverter.BYTES_NEED_WEIGHT);
        }
        sizes.forEach(size -> checkRange("--sizes", size, 1, MOST));
        String conflict = traceOptions.conflict(file != null, generated != null);
        if (conflict != null) {
            throw badInput(conflict);
        }
        try (Progress progress = new Progress(PROGRESS_INTERVAL, this::progress)) {
            Trace trace = file == null
                    ? Objects.requireNonNullElse(generated, GeneratedTrace.ZIPF).trace()
                    : TraceReader.read(file, traceOptions, progress, warning -> progress("warning: " + warning));
            List<Long> maximums = sizes.isEmpty() ? List.of(Math.max(1, trace.totalWeight() / 20)) : sizes;
            TimedTrace timedTrace = traceOptions.timed(trace, "none");
            print(
                    "%s: %,d requests for %,d keys; TTL: %s",
                    trace.name, trace.requests.length, trace.distinctKeys, timedTrace.describeTtls());
            trace.description.forEach(line -> print("%s", line));
            for (Eviction eviction : Eviction.values()) {
                compare(timedTrace, eviction, maximums, progress);
            }
        } catch (IOException unreadable) {
            throw badInput(String.valueOf(unreadable.getMessage()));
        } catch (OutOfMemoryError tooLarge) {
            throw badInput("the trace does not fit in the heap; shorten it, or give java more with -Xmx");
        }
    }

    private void compare(TimedTrace trace, Eviction eviction, List<Long> maximums, Progress progress) {
        String policy = eviction.name().toLowerCase(Locale.ROOT);
        print("%n%-8s %14s %14s %9s %9s %7s", "policy", "maximum", "estimate for", "estimate", "real", "error");
        Map<Long, Double> realRates = new HashMap<>();
        DoubleSummaryStatistics errors = new DoubleSummaryStatistics();
        for (long own : maximums) {
            progress.show(() -> "replaying " + policy + " at sizes around " + own);
            estimate(trace, eviction, own).forEach((maximum, estimate) -> {
                if (maximum != own) {
                    double real = realRates.computeIfAbsent(maximum, same -> realRate(trace, eviction, maximum));
                    double error = 100 * (estimate - real);
                    errors.accept(Math.abs(error));
                    print(
                            "%-8s %,14d %,14d %8.2f%% %8.2f%% %7.2f",
                            policy, own, maximum, 100 * estimate, 100 * real, error);
                }
            });
        }
        print("error of %s in points: mean %.2f worst %.2f", policy, errors.getAverage(), errors.getMax());
    }

    private SortedMap<Long, Double> estimate(TimedTrace trace, Eviction eviction, long maximum) {
        try (Cache<Integer, Integer> cache =
                builder(trace, eviction, maximum).recordSizing().build()) {
            replay(trace, cache);
            return cache.sizing();
        }
    }

    private double realRate(TimedTrace trace, Eviction eviction, long maximum) {
        try (Cache<Integer, Integer> cache =
                builder(trace, eviction, maximum).recordStats().build()) {
            replay(trace, cache);
            return cache.stats().hitRate();
        }
    }

    private CacheBuilder<Integer, Integer> builder(TimedTrace trace, Eviction eviction, long maximum) {
        CacheBuilder<Integer, Integer> builder =
                Cache.<Integer, Integer>builder().eviction(eviction).clock(() -> Instant.ofEpochMilli(now));
        return trace.weighted()
                ? builder.maximumWeight(maximum, (key, weight) -> weight)
                : builder.maximumSize(maximum);
    }

    private void replay(TimedTrace trace, Cache<Integer, Integer> cache) {
        for (int request = 0; request < trace.keys.length; request++) {
            now = trace.timeOf(request);
            Integer key = trace.keys[request];
            if (trace.isRead(request) && cache.get(key) != null) {
                continue;
            }
            long ttl = trace.deadlineOf(request, now) - now;
            if (ttl <= 0) {
                cache.remove(key);
            } else if (trace.expires) {
                cache.set(key, trace.weightOf(request), Duration.ofMillis(ttl));
            } else {
                cache.set(key, trace.weightOf(request));
            }
        }
    }
}
