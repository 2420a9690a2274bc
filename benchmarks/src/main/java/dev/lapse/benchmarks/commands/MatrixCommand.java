package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import dev.lapse.benchmarks.harness.BarChart;
import dev.lapse.benchmarks.harness.Cell;
import dev.lapse.benchmarks.harness.CellKeys;
import dev.lapse.benchmarks.harness.CellRunner;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Runner;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Throughput;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The paired comparison of throughput over the {@link Cell}s of the matrix. */
@Command(
        name = "matrix",
        description = "Compares throughput with Caffeine's, or with an earlier Lapse's, in 27 cells of workload and "
                + "setting. Prints each ratio, by the wall clock and by CPU time, the geometric mean and the worst.")
public final class MatrixCommand extends ReportingCommand {
    @Option(
            names = "--threads",
            split = ",",
            paramLabel = "N",
            description = "Thread counts. Default: 2, and then 64 for eight of the cells.")
    @Nullable
    List<Integer> threadCounts;

    @Option(
            names = "--cells",
            split = ",",
            paramLabel = "REGEX",
            description = "Cells such as update/hot-key. Each pattern must match a whole name, workload or setting. "
                    + "Default: all.")
    List<String> patterns = List.of(".*");

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 30.")
    int rounds = 30;

    @Option(names = "--against", paramLabel = "JAR", description = "A lapse-core jar to run in place of Caffeine.")
    @Nullable
    Path otherJar;

    @Option(
            names = "--chart",
            paramLabel = "FILE",
            description = "Also draws the ratios, as an SVG if FILE ends in .svg, otherwise as a PNG.")
    @Nullable
    Path chartFile;

    private @Nullable CellKeys lastKeys;

    private enum Side {
        LAPSE,
        OTHER
    }

    private record Row(String name, double ratio, double cpuRatio) {}

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 10_000);
        Map<Integer, List<Cell>> cellsByThreads = cellsByThreads();
        checkOtherJar();
        checkChartFile(chartFile);

        String other = otherJar == null ? "Caffeine" : String.valueOf(otherJar.getFileName());
        print("%s. Million requests a second, and Lapse's ratio to %s.", platform(), other);
        BarChart chart = new BarChart();
        for (var run : cellsByThreads.entrySet()) {
            runTable(run.getKey(), run.getValue(), chart);
        }
        if (chartFile != null) {
            chart.saveHorizontal(chartFile, "Lapse's throughput, with " + other + " as 1 (" + platform() + ")");
        }
    }

    private Map<Integer, List<Cell>> cellsByThreads() {
        List<Cell> cells = selectedCells();
        Map<Integer, List<Cell>> runs = new LinkedHashMap<>();
        if (threadCounts == null) {
            runs.put(2, cells);
            runs.put(64, cells.stream().filter(Cell.FOR_MANY_THREADS::contains).toList());
            runs.values().removeIf(List::isEmpty);
            return runs;
        }
        if (threadCounts.isEmpty()) {
            throw badInput("--threads needs at least one count");
        }
        for (int threads : threadCounts) {
            checkRange("--threads", threads, 1, 1024);
            runs.put(threads, cells);
        }
        return runs;
    }

    private void runTable(int threads, List<Cell> cells, BarChart chart) throws Exception {
        String title = "threads: " + threads;
        print(
                "%n%-22s %9s %9s %7s %14s %12s",
                title, "Lapse", otherJar == null ? "Caffeine" : "the jar", "ratio", "quartiles", "by CPU time");
        List<Row> rows = new ArrayList<>();
        for (Cell cell : cells) {
            Row row = report(cell, measure(cell, threads));
            rows.add(row);
            chart.add(row.name, title, row.ratio);
        }
        double mean = Samples.geometricMean(rows.stream().map(Row::ratio).toList());
        double cpuMean = Samples.geometricMean(rows.stream().map(Row::cpuRatio).toList());
        Row worst = Collections.min(rows, Comparator.comparingDouble(Row::ratio));
        print("%-42s %7.2f %27.2f", "geometric mean of " + rows.size(), mean, cpuMean);
        print("%-42s %7.2f", "worst: " + worst.name, worst.ratio);
        chart.add("geometric mean", title, mean);
    }

    private List<Cell> selectedCells() {
        List<Pattern> compiled = patterns.stream().map(this::compile).toList();
        if (compiled.isEmpty()) {
            throw badInput("--cells needs at least one pattern");
        }
        return Cell.ALL.stream()
                .filter(cell -> compiled.stream().anyMatch(cell::matches))
                .toList();
    }

    private Pattern compile(String text) {
        Pattern pattern;
        try {
            pattern = Pattern.compile(text);
        } catch (PatternSyntaxException invalid) {
            throw badInput("--cells: '" + text + "' is not a regular expression: " + invalid.getDescription());
        }
        if (Cell.ALL.stream().noneMatch(cell -> cell.matches(pattern))) {
            throw badInput("--cells: '" + text + "' matches none of "
                    + Cell.ALL.stream().map(Cell::name).collect(joining(", ")));
        }
        return pattern;
    }

    private void checkOtherJar() {
        if (otherJar == null) {
            return;
        }
        try (JarFile jar = new JarFile(otherJar.toFile())) {
            if (jar.getEntry("dev/lapse/Cache.class") == null) {
                throw badInput("--against: " + otherJar + " is not a lapse-core jar");
            }
        } catch (IOException unreadable) {
            throw badInput("--against: " + otherJar + " is missing, unreadable or not a jar");
        }
    }

    private Map<Side, Throughput> measure(Cell cell, int threads) throws Exception {
        CellKeys keys = lastKeys != null && lastKeys.appliesTo(cell) ? lastKeys : new CellKeys(cell);
        lastKeys = keys;
        Map<Side, Callable<Runner>> runners = new LinkedHashMap<>();
        runners.put(Side.LAPSE, () -> CellRunner.lapse(cell, null, keys, threads));
        runners.put(Side.OTHER, () -> otherRunner(cell, keys, threads));
        return Rounds.measureRunners(runners, threads, rounds);
    }

    private Runner otherRunner(Cell cell, CellKeys keys, int threads) throws ReflectiveOperationException {
        if (otherJar == null) {
            return CellRunner.caffeine(cell, keys, threads);
        }
        try {
            return CellRunner.lapse(cell, otherJar, keys, threads);
        } catch (InvocationTargetException | LinkageError failure) {
            throw badInput(
                    "--against: " + otherJar + " cannot run " + cell.name() + ": " + Throwables.getRootCause(failure));
        }
    }

    private Row report(Cell cell, Map<Side, Throughput> results) {
        Throughput lapse = requireNonNull(results.get(Side.LAPSE));
        Throughput other = requireNonNull(results.get(Side.OTHER));
        double[] ratios = Samples.ratios(lapse.rates(), other.rates());
        Row row = new Row(cell.name(), Samples.median(ratios), lapse.perCpuSecond() / other.perCpuSecond());
        print(
                "%-22s %9.2f %9.2f %7.2f %6.2f to %4.2f %12.2f",
                row.name,
                Samples.median(lapse.rates()) / 1e6,
                Samples.median(other.rates()) / 1e6,
                row.ratio,
                Samples.percentile(25, ratios),
                Samples.percentile(75, ratios),
                row.cpuRatio);
        return row;
    }
}
