package dev.lapse.benchmarks.harness;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import javax.management.JMException;

/** Alternates between measurements, so that changes in the machine's speed affect them all alike. */
public final class Rounds {
    private static final int COMPILER_POLL_MILLIS = 10;
    private static final int COMPILER_POLLS = 200;

    private Rounds() {}

    /** Returns each measurement's samples by round. Each round is shuffled, and half as many rounds warm up first. */
    public static <T> Map<T, double[]> alternate(Map<T, Callable<Double>> measurements, int rounds) throws Exception {
        Map<T, double[]> samples = new LinkedHashMap<>();
        measurements.keySet().forEach(name -> samples.put(name, new double[rounds]));
        // Every cache starts in the old generation, as in a server that has run for a while.
        System.gc();
        List<T> order = new ArrayList<>(measurements.keySet());
        Random random = new Random(1);
        for (int round = -rounds / 2; round < rounds; round++) {
            Collections.shuffle(order, random);
            for (T name : order) {
                // Warm-up rounds land on the first sample, which round 0 overwrites.
                requireNonNull(samples.get(name))[Math.max(round, 0)] =
                        requireNonNull(measurements.get(name)).call();
            }
            if (round < 0) {
                awaitCompiler();
            }
        }
        return samples;
    }

    /** Lets the JIT catch up. While busy threads fill every core, the JIT may get too little time to finish. */
    private static void awaitCompiler() throws JMException, InterruptedException {
        for (int poll = 0; poll < COMPILER_POLLS && DiagnosticCommands.isCompiling(); poll++) {
            Thread.sleep(COMPILER_POLL_MILLIS);
        }
    }

    /** As {@link #measureRunners}, but returns only each runner's requests a second by round. */
    public static <T> Map<T, double[]> alternateRunners(Map<T, Callable<Runner>> factories, int threads, int rounds)
            throws Exception {
        return new LinkedHashMap<>(Maps.transformValues(measureRunners(factories, threads, rounds), Throughput::rates));
    }

    /** Creates the runners, alternates their slices, and closes them. */
    public static <T> Map<T, Throughput> measureRunners(Map<T, Callable<Runner>> factories, int threads, int rounds)
            throws Exception {
        List<Runner> runners = new ArrayList<>();
        try (WorkerThreads workers = new WorkerThreads(threads)) {
            Map<T, Throughput> results = new LinkedHashMap<>();
            Map<T, Callable<Double>> slices = new LinkedHashMap<>();
            for (var factory : factories.entrySet()) {
                Runner runner = factory.getValue().call();
                runners.add(runner);
                runner.finishSlice();
                runner.becomeIdle();
                Throughput throughput = new Throughput(rounds);
                results.put(factory.getKey(), throughput);
                slices.put(factory.getKey(), () -> throughput.runSlice(runner, workers));
            }
            alternate(slices, rounds);
            return results;
        } finally {
            runners.forEach(Runner::close);
        }
    }
}
