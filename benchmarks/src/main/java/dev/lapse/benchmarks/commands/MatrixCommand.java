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
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.Collections;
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
                + "setting. Prints each ratio, the geometric mean and the worst.")
public final class MatrixCommand extends ReportingCommand {
    @Option(names = "--threads", split = ",", paramLabel = "N", description = "Thread counts. Default: 2.")
    List<Integer> threadCounts = List.of(2);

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

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 10_000);
        if (threadCounts.isEmpty()) {
            throw badInput("--threads needs at least one count");
        }
        threadCounts.forEach(threads -> checkRange("--threads", threads, 1, 1024));
        List<Cell> cells = selectedCells();
        checkOtherJar();
        checkChartFile(chartFile);

        String other = otherJar == null ? "Caffeine" : String.valueOf(otherJar.getFileName());
        print("%s. Million requests a second, and Lapse's ratio to %s.", platform(), other);
        BarChart chart = new BarChart();
        for (int threads : threadCounts) {
            String title = "threads: " + threads;
            print(
                    "%n%-22s %9s %9s %7s %14s",
                    title, "Lapse", otherJar == null ? "Caffeine" : "the jar", "ratio", "quartiles");
            Map<String, Double> ratios = new LinkedHashMap<>();
            for (Cell cell : cells) {
                ratios.put(cell.name(), report(cell, measure(cell, threads)));
            }
            double mean = Samples.geometricMean(ratios.values());
            var worst = Collections.min(ratios.entrySet(), Map.Entry.comparingByValue());
            print("%-42s %7.2f", "geometric mean of " + ratios.size(), mean);
            print("%-42s %7.2f", "worst: " + worst.getKey(), worst.getValue());
            ratios.forEach((name, ratio) -> chart.add(name, title, ratio));
            chart.add("geometric mean", title, mean);
        }
        if (chartFile != null) {
            chart.saveHorizontal(chartFile, "Lapse's throughput, with " + other + " as 1 (" + platform() + ")");
        }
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

    private Map<Side, double[]> measure(Cell cell, int threads) throws Exception {
        CellKeys keys = lastKeys != null && lastKeys.appliesTo(cell) ? lastKeys : new CellKeys(cell);
        lastKeys = keys;
        Map<Side, Callable<Runner>> runners = new LinkedHashMap<>();
        runners.put(Side.LAPSE, () -> CellRunner.lapse(cell, null, keys, threads));
        runners.put(Side.OTHER, () -> otherRunner(cell, keys, threads));
        return Rounds.alternateRunners(runners, threads, rounds);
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

    /** Prints a cell's row and returns its ratio. */
    private double report(Cell cell, Map<Side, double[]> rates) {
        double[] lapse = requireNonNull(rates.get(Side.LAPSE));
        double[] other = requireNonNull(rates.get(Side.OTHER));
        double[] ratios = Samples.ratios(lapse, other);
        print(
                "%-22s %9.2f %9.2f %7.2f %6.2f to %4.2f",
                cell.name(),
                Samples.median(lapse) / 1e6,
                Samples.median(other) / 1e6,
                Samples.median(ratios),
                Samples.percentile(25, ratios),
                Samples.percentile(75, ratios));
        return Samples.median(ratios);
    }
}
