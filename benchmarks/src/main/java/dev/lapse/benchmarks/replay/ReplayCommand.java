package dev.lapse.benchmarks.replay;

import static java.util.Objects.requireNonNullElse;

import dev.lapse.Eviction;
import dev.lapse.benchmarks.commands.ReportingCommand;
import dev.lapse.benchmarks.harness.HitRatioChart;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.WorkerThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The replay's options and its table. */
@Command(
        name = "replay",
        description = "Replays a trace through Lapse (with LRU, and with adaptive eviction), Caffeine and the optimum: "
                + "a get for each request and a set after each miss, on a simulated clock.")
public final class ReplayCommand extends ReportingCommand {
    private static final int CHART_SIZES = 8;
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(10);

    @Parameters(
            arity = "0..1",
            paramLabel = "TRACE",
            description = "UTF-8 text with one key on each line, plain or .gz. Default: 4,000,000 Zipf requests.")
    @Nullable
    Path file;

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
            description = "Maximum sizes to try, such as 500,2000. Default: 5%% of the distinct keys, 2000 for a"
                    + " generated workload other than zipf, or a range for --chart.")
    @Nullable
    List<Long> sizes;

    @Option(names = "--threads", paramLabel = "N", description = "Default: ${DEFAULT-VALUE}.")
    int threadCount = 4;

    @Option(
            names = "--ttl",
            paramLabel = "MIX",
            converter = MixConverter.class,
            description = "One lifetime (500ms, 60s, 5m, 1h, 1d, none), or several with their shares of the keys. "
                    + "Default: ${DEFAULT-VALUE}.")
    TtlMix mix = new TtlMix(TtlMix.TWITTER);

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Requests in a simulated second. Default: ${DEFAULT-VALUE}.")
    int rate = 5300;

    @Option(names = "--rounds", paramLabel = "N", description = "Timed runs of each cache. Default: ${DEFAULT-VALUE}.")
    int rounds = 5;

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draws hit ratio against size, as a PNG.")
    @Nullable
    Path chartFile;

    private final HitRatioChart chart = new HitRatioChart();
    private long lastOutput;

    static final class MixConverter implements ITypeConverter<TtlMix> {
        @Override
        public TtlMix convert(String text) {
            return new TtlMix(text);
        }
    }

    /** One cache's results at one size. */
    private final class Row {
        final String name;
        final ReplayCache.Factory factory;
        final ReplayRun withListener;
        final double[] rates = new double[rounds];
        long late;

        Row(String name, ReplayCache.Factory factory, TimedTrace timedTrace) {
            this.name = name;
            this.factory = factory;
            this.withListener = new ReplayRun(timedTrace);
        }
    }

    @Override
    protected void run() throws InterruptedException, ExecutionException {
        checkRange("--threads", threadCount, 1, 1024);
        checkRange("--rate", rate, 1, 1_000_000_000);
        checkRange("--rounds", rounds, 1, 1000);
        if (sizes != null) {
            if (sizes.isEmpty()) {
                throw badInput("--sizes needs at least one size");
            }
            sizes.forEach(size -> checkRange("--sizes", size, 1, 1_000_000_000));
        }
        if (file != null && generated != null) {
            throw badInput("give either a trace or --generate, not both");
        }
        checkChartFile(chartFile);
        try (WorkerThreads threads = new WorkerThreads(threadCount)) {
            Trace trace = file == null
                    ? requireNonNullElse(generated, GeneratedTrace.ZIPF).trace()
                    : Trace.read(file, this::progress);
            if (chartFile != null && file != null && Files.exists(chartFile) && Files.isSameFile(chartFile, file)) {
                throw badInput("--chart would overwrite the trace");
            }
            TimedTrace timedTrace = new TimedTrace(trace, mix, rate);
            print(
                    "%s: %,d requests for %,d keys, over %,d simulated seconds",
                    trace.name, trace.requests.length, trace.distinctKeys, timedTrace.seconds());
            print("threads: %d; TTL: %s; %s%n", threadCount, mix, platform());
            print(
                    "%11s  %-8s %13s %6s %10s %11s %12s %5s",
                    "size", "cache", "ops/s", "ratio", "hit ratio", "evictions", "expirations", "late");
            OptimalCache optimum = new OptimalCache(timedTrace);
            for (long size : sizes == null ? defaultSizes(trace.distinctKeys) : sizes) {
                compare(timedTrace, size, threads);
                double best = 100.0 * optimum.hits(size) / timedTrace.keys.length;
                print("%,11d  %-8s %30.2f%%", size, "Optimum", best);
                chart.add("Optimum", size, best);
            }
            if (chartFile != null) {
                chart.save(chartFile, trace.name);
            }
        } catch (IOException unreadable) {
            throw badInput(String.valueOf(unreadable.getMessage()));
        } catch (OutOfMemoryError tooLarge) {
            throw badInput("the trace does not fit in the heap; shorten it, or give java more with -Xmx");
        }
    }

    private List<Long> defaultSizes(long keys) {
        if (chartFile == null) {
            boolean madeForOneSize = generated != null && generated != GeneratedTrace.ZIPF;
            return List.of(madeForOneSize ? 2000 : Math.max(1, keys / 20));
        }
        return LongStream.iterate(Math.max(1, keys / 2), size -> size > 0, size -> size / 2)
                .limit(CHART_SIZES)
                .sorted()
                .boxed()
                .toList();
    }

    private void compare(TimedTrace timedTrace, long size, WorkerThreads threads)
            throws InterruptedException, ExecutionException {
        lastOutput = System.nanoTime();
        Row lru = new Row("Lapse", ReplayCache.lapse(Eviction.LRU), timedTrace);
        Row adaptive = new Row("Adaptive", ReplayCache.lapse(Eviction.ADAPTIVE), timedTrace);
        Row caffeine = new Row("Caffeine", ReplayCache::caffeine, timedTrace);
        List<Row> rows = List.of(lru, adaptive, caffeine);
        for (Row row : rows) {
            row.withListener.countRemovals(row.factory, size, threads);
            row.late = row.withListener.late.sum();
            showProgress(size, row, 0);
        }
        for (int round = 0; round < rounds; round++) {
            for (int turn = 0; turn < rows.size(); turn++) {
                Row row = rows.get((round + turn) % rows.size());
                ReplayRun run = new ReplayRun(timedTrace);
                row.rates[round] = run.measureRate(row.factory, size, threads);
                row.late += run.late.sum();
                showProgress(size, row, round + 1);
            }
        }
        for (Row row : rows) {
            double hitRatio = 100.0 * row.withListener.hits.sum() / timedTrace.keys.length;
            chart.add(row == lru ? "Lapse, LRU" : row == adaptive ? "Lapse, adaptive" : row.name, size, hitRatio);
            print(
                    "%,11d  %-8s %,13.0f %6.2f %9.2f%% %,11d %,12d %,5d",
                    size,
                    row.name,
                    Samples.median(row.rates),
                    Samples.median(Samples.ratios(row.rates, caffeine.rates)),
                    hitRatio,
                    row.withListener.evictions.sum(),
                    row.withListener.expirations.sum(),
                    row.late);
        }
        if (lru.late + adaptive.late > 0) {
            fail("Lapse served " + (lru.late + adaptive.late) + " values past their deadline");
        }
    }

    private void showProgress(long size, Row row, int round) {
        if (System.nanoTime() - lastOutput > QUIET_NANOS) {
            lastOutput = System.nanoTime();
            progress("size " + size + ": " + row.name + " has done run " + (round + 1) + " of " + (rounds + 1));
        }
    }
}
