package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import java.io.File;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * Runs one workload on one cache, a time slice at a time. Each runner has a class loader of its own, so that the JIT
 * compiles its loop for that cache alone; runners and their caller therefore share only the JDK's types.
 */
public final class WorkloadRunner implements IntToLongFunction, AutoCloseable {
    public static final int SLICE_MILLIS = 60;
    private static final int STEPS_PER_CLOCK_READING = 1024;

    private final Workload workload;
    private final Variant variant;
    private final Object[] requests;
    public final CacheUnderTest cache;
    private final int[] positions;

    /** Keeps the JIT from optimising the reads away. */
    public volatile long sink;

    public WorkloadRunner(String kind, String workload, String variant, Object[] requests, int threads) {
        this.workload = Workload.valueOf(workload);
        this.variant = Variant.valueOf(variant);
        this.requests = requests;
        this.cache = this.workload.prepare(CacheKind.valueOf(kind), this.variant, requests);
        this.positions = new int[threads];
        for (int thread = 0; thread < threads; thread++) {
            positions[thread] = Workload.start(thread, threads);
        }
    }

    /** Returns a runner from a new class loader. The runner is also {@link AutoCloseable}. */
    public static IntToLongFunction isolated(
            CacheKind kind, Workload workload, Variant variant, Object[] requests, int threads)
            throws ReflectiveOperationException, MalformedURLException {
        List<URL> classPath = new ArrayList<>();
        for (String path : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(new File(path).toURI().toURL());
        }
        ClassLoader loader = new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
        // cache2k finds its implementation through the context class loader.
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(loader);
        try {
            return (IntToLongFunction) loader.loadClass(WorkloadRunner.class.getName())
                    .getConstructor(String.class, String.class, String.class, Object[].class, int.class)
                    .newInstance(kind.name(), workload.name(), variant.name(), requests, threads);
        } finally {
            Thread.currentThread().setContextClassLoader(own);
        }
    }

    /** Runs one thread for one slice and returns the number of its requests. */
    @Override
    public long applyAsLong(int thread) {
        long end = System.nanoTime() + SLICE_MILLIS * 1_000_000L;
        int start = positions[thread];
        int position = start;
        long checksum = 0;
        while (System.nanoTime() - end < 0) {
            checksum += run(position);
            position += STEPS_PER_CLOCK_READING;
        }
        positions[thread] = position;
        sink = checksum;
        return Integer.toUnsignedLong(position - start);
    }

    private long run(int position) {
        long checksum = 0;
        for (int step = 0; step < STEPS_PER_CLOCK_READING; step++) {
            checksum += workload.step(cache, variant, requests, position + step);
        }
        return checksum;
    }

    @Override
    public void close() {
        cache.close();
    }
}
