package dev.lapse.benchmarks.harness;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.LongAdder;

/** One runner's slices, by the wall clock and by the CPU time of the whole process. Used by one thread. */
public final class Throughput {
    private static final OperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

    private record Slice(double rate, long requests, long cpuNanos) {}

    private final List<Slice> slices = new ArrayList<>();
    private final int rounds;

    /** Takes the number of slices that count. Any before them are the warm-up. */
    Throughput(int rounds) {
        this.rounds = rounds;
    }

    /** Returns the slice's rate. Its CPU time includes the background work that the requests leave behind. */
    double runSlice(Runner runner, WorkerThreads workers) throws InterruptedException, ExecutionException {
        LongAdder requests = new LongAdder();
        long cpuBefore = SYSTEM.getProcessCpuTime();
        double rate = workers.rate(
                thread -> {
                    long made = runner.runSlice(thread);
                    requests.add(made);
                    return made;
                },
                runner::finishSlice);
        runner.becomeIdle();
        slices.add(new Slice(rate, requests.sum(), SYSTEM.getProcessCpuTime() - cpuBefore));
        return rate;
    }

    /** Returns the requests a second, by round. */
    public double[] rates() {
        return counted().stream().mapToDouble(Slice::rate).toArray();
    }

    /** Returns the requests for each second of CPU time. It is a mean, as Linux counts that time in steps of 10 ms. */
    public double perCpuSecond() {
        return 1e9
                * counted().stream().mapToDouble(Slice::requests).sum()
                / counted().stream().mapToDouble(Slice::cpuNanos).sum();
    }

    private List<Slice> counted() {
        return slices.subList(slices.size() - rounds, slices.size());
    }
}
