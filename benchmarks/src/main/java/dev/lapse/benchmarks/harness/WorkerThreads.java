package dev.lapse.benchmarks.harness;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** A fixed number of threads that run one job together. */
public final class WorkerThreads implements AutoCloseable {
    private final int count;
    private final ExecutorService pool;

    public WorkerThreads(int count) {
        this.count = count;
        this.pool = Executors.newFixedThreadPool(count);
    }

    /** Returns operations a second. The job gets its thread's number and returns how many operations it did. */
    public double rate(IntToLongFunction job) throws InterruptedException, ExecutionException {
        return rate(job, () -> {});
    }

    /** Also times {@code finish}, which runs on the caller when all threads have done the job. */
    double rate(IntToLongFunction job, Runnable finish) throws InterruptedException, ExecutionException {
        List<Callable<Long>> tasks = IntStream.range(0, count)
                .<Callable<Long>>mapToObj(thread -> () -> job.applyAsLong(thread))
                .toList();
        long start = System.nanoTime();
        long operations = 0;
        for (Future<Long> done : pool.invokeAll(tasks)) {
            operations += done.get();
        }
        finish.run();
        return operations * 1e9 / (System.nanoTime() - start);
    }

    @Override
    public void close() {
        pool.shutdownNow();
    }
}
