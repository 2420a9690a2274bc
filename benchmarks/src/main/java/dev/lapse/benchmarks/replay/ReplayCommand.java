package dev.lapse.benchmarks.replay;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.lapse.Eviction;
import dev.lapse.benchmarks.commands.ReportingCommand;
import dev.lapse.benchmarks.harness.ChartFiles;
import dev.lapse.benchmarks.harness.HitRatioChart;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.WorkerThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The replay's options and its table. */
@Command(
        name = "replay",
        description = "Replays a trace through Lapse (with LRU, and with adaptive eviction), Caffeine and the optimum: "
                + "its reads, writes and deletes, with a set after each miss, on a simulated clock.")
public final class ReplayCommand extends ReportingCommand {
    private static final int CHART_SIZES = 8;
    private static final long MOST_ENTRIES = 1_000_000_000;
    private static final long MOST_WEIGHT = 1L << 50;
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(5);

    @Parameters(
            arity = "0..1",
            paramLabel = "TRACE",
            description =
                    "One key on each line, a delimited file, an access log or the output of Redis's MONITOR, plain"
                            + " or compressed; - for standard input. Default: 4,000,000 Zipf requests.")
    @Nullable
    Path file;

    @Mixin
    TraceOptions traceOptions = new TraceOptions();

    @Option(
            names = "--generate",
            paramLabel = "KIND",
            description =
                    "In place of a trace, one of ${COMPLETION-CANDIDATES}. Default: ZIPF. The others suit --size 2000.")
    @Nullable
    GeneratedTrace generated;

    @Option(
            names = {"--sizes", "--size"},
            split = ",",
            paramLabel = "N",
            converter = SizeConverter.class,
            description =
                    "Maximum sizes to try, such as 500,2000 or 10k, or with --weight maximum weights, such as 64MiB."
                            + " Default: 5%% of the distinct keys or of their weight, 2000 for a"
                            + " generated workload other than zipf, or a range for --chart.")
    @Nullable
    List<Long> sizes;

    @Option(names = "--threads", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
    int threadCount = 4;

    @Option(names = "--rounds", paramLabel = "N", description = "Timed runs of each cache. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    @Option(
            names = "--chart",
            paramLabel = "FILE",
            description = "Also draws hit ratio against size, as a .png or .svg file.")
    @Nullable
    Path chartFile;

    private final HitRatioChart chart = new HitRatioChart();
    private int sizeWidth = 11;

    /** One cache's results at one size. */
    private final class Result {
        final String name;
        final ReplayCache.Factory factory;
        final ReplayRun withListener;
        final double[] rates = new double[rounds];
        long late;

        Result(String name, ReplayCache.Factory factory, TimedTrace timedTrace) {
            this.name = name;
            this.factory = factory;
            this.withListener = new ReplayRun(timedTrace);
        }
    }

    @Override
    protected void run() throws InterruptedException, ExecutionException {
        checkOptions();
        try (Progress progress = new Progress(PROGRESS_INTERVAL, this::progress);
                WorkerThreads threads = new WorkerThreads(threadCount)) {
            checkChartIsNotTheTrace();
            Trace trace = file == null
                    ? requireNonNullElse(generated, GeneratedTrace.ZIPF).trace()
                    : TraceReader.read(file, traceOptions, progress, warning -> progress("warning: " + warning));
            progress.show(() -> "preparing the requests");
            TimedTrace timedTrace = traceOptions.timed(trace, TtlMix.TWITTER);
            OptimalCache optimum = new OptimalCache(timedTrace);
            List<Long> maximums = sizes == null ? defaultSizes(trace.totalWeight()) : sizes;
            printHeading(trace, timedTrace, maximums);
            for (long size : maximums) {
                compare(timedTrace, size, threads, progress);
                progress.show(() -> "size " + size + ": working out the most hits possible");
                long hits = trace.weighted() ? optimum.upperBoundOnHits(size) : optimum.hits(size);
                String name = trace.weighted() ? "Bound" : "Optimum";
                double best = 100.0 * hits / timedTrace.trace.reads;
                print("%," + sizeWidth + "d  %-8s %30.2f%%", size, name, best);
                chart.add(name, size, best);
            }
            if (chartFile != null) {
                progress.show(() -> "drawing the chart");
                chart.save(chartFile, trace.name, trace.weighted() ? "Maximum weight" : "Maximum size");
            }
        } catch (IOException unreadable) {
            throw badInput(String.valueOf(unreadable.getMessage()));
        } catch (OutOfMemoryError tooLarge) {
            throw badInput("the trace does not fit in the heap; shorten it, or give java more with -Xmx");
        }
    }

    private void checkOptions() {
        checkRange("--threads", threadCount, 1, 1024);
        checkRange("--rate", traceOptions.rate(), 1, 1_000_000_000);
        checkRange("--rounds", rounds, 1, 1000);
        if (traceOptions.weight == null && typedValues("--sizes").stream().anyMatch(SizeConverter::isInBytes)) {
            throw badInput(SizeConverter.BYTES_NEED_WEIGHT);
        }
        if (sizes != null) {
            if (sizes.isEmpty()) {
                throw badInput("--sizes needs at least one size");
            }
            long most = traceOptions.weight == null ? MOST_ENTRIES : MOST_WEIGHT;
            sizes.forEach(size -> checkRange("--sizes", size, 1, most));
        }
        String conflict = traceOptions.conflict(file != null, generated != null);
        if (conflict != null) {
            throw badInput(conflict);
        }
        checkChartFile(chartFile);
        if (chartFile != null && !ChartFiles.canSave(chartFile)) {
            throw badInput("--chart must name a .png or .svg file, not " + chartFile);
        }
    }

    private void checkChartIsNotTheTrace() throws IOException {
        if (chartFile != null
                && file != null
                && Files.exists(chartFile)
                && Files.exists(file)
                && Files.isSameFile(chartFile, file)) {
            throw badInput("--chart would overwrite the trace");
        }
    }

    private List<Long> defaultSizes(long totalWeight) {
        if (chartFile == null) {
            boolean madeForOneSize = generated != null && generated != GeneratedTrace.ZIPF;
            return List.of(madeForOneSize ? 2000 : Math.max(1, totalWeight / 20));
        }
        return LongStream.iterate(Math.max(1, totalWeight / 2), size -> size > 0, size -> size / 2)
                .limit(CHART_SIZES)
                .sorted()
                .boxed()
                .toList();
    }

    private void printHeading(Trace trace, TimedTrace timedTrace, List<Long> maximums) {
        // The sizes have no commas here, so that whoever meant 1,500 as one size sees two.
        print(
                "%s: %s",
                trace.weighted() ? "sizes, as maximum weights" : "sizes",
                maximums.stream().map(String::valueOf).collect(joining(" and ")));
        print(
                "%s: %,d requests for %,d keys, over %,d %s",
                trace.name,
                trace.requests.length,
                trace.distinctKeys,
                timedTrace.seconds(),
                trace.hasTimes() ? "seconds" : "simulated seconds");
        if (trace.reads < trace.requests.length) {
            print("the hit ratio is of the %,d reads; the others are writes and deletes", trace.reads);
        }
        trace.description.forEach(line -> print("%s", line));
        print("threads: %d; TTL: %s; %s%n", threadCount, timedTrace.describeTtls(), platform());
        sizeWidth = Math.max(
                sizeWidth,
                String.format(Locale.ROOT, "%,d", Collections.max(maximums)).length());
        print(
                "%" + sizeWidth + "s  %-8s %13s %6s %10s %11s %12s %5s",
                "size",
                "cache",
                "ops/s",
                "ratio",
                "hit ratio",
                "evictions",
                "expirations",
                "late");
    }

    private void compare(TimedTrace timedTrace, long size, WorkerThreads threads, Progress progress)
            throws InterruptedException, ExecutionException {
        Result lru = new Result("Lapse", ReplayCache.lapse(Eviction.LRU), timedTrace);
        Result adaptive = new Result("Adaptive", ReplayCache.lapse(Eviction.ADAPTIVE), timedTrace);
        Result caffeine = new Result("Caffeine", ReplayCache::caffeine, timedTrace);
        List<Result> results = List.of(lru, adaptive, caffeine);
        for (Result result : results) {
            progress.show(status(size, result, 1, result.withListener));
            result.withListener.countRemovals(result.factory, size, threads);
            result.late = result.withListener.late.sum();
        }
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < results.size(); turn++) {
                Result result = results.get((round + turn) % results.size());
                ReplayRun run = new ReplayRun(timedTrace);
                progress.show(status(size, result, round + 2, run));
                result.rates[round] = run.measureRate(result.factory, size, threads);
                result.late += run.late.sum();
            }
        }
        for (Result result : results) {
            double hitRatio = 100.0 * result.withListener.hits.sum() / timedTrace.trace.reads;
            chart.add(
                    result == lru ? "Lapse, LRU" : result == adaptive ? "Lapse, adaptive" : result.name,
                    size,
                    hitRatio);
            print(
                    "%," + sizeWidth + "d  %-8s %,13.0f %6.2f %9.2f%% %,11d %,12d %,5d",
                    size,
                    result.name,
                    Samples.median(result.rates),
                    Samples.median(Samples.ratios(result.rates, caffeine.rates)),
                    hitRatio,
                    result.withListener.evictions.sum(),
                    result.withListener.expirations.sum(),
                    result.late);
        }
        if (lru.late + adaptive.late > 0) {
            fail("Lapse served " + (lru.late + adaptive.late) + " values past their deadline");
        }
    }

    private Supplier<String> status(long size, Result result, int runNumber, ReplayRun run) {
        return () -> "size " + size + ": " + result.name + " is " + run.percentDone() + "% through run " + runNumber
                + " of " + (rounds + 1);
    }
}
