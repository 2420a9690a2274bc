package dev.lapse;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Helpers for tests with real threads: running a job on several, waiting for a condition, and measuring the heap. */
final class Threads {
    private Threads() {}

    /** Runs a job on several threads, each given its number, and throws what any of them threw. */
    static void run(int threads, IntConsumer job) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            for (Future<Object> done : pool.invokeAll(IntStream.range(0, threads)
                    .<Callable<Object>>mapToObj(thread -> Executors.callable(() -> job.accept(thread)))
                    .toList())) {
                done.get();
            }
        } finally {
            pool.shutdownNow();
        }
    }

    /** Keeps the core busy for a random time. */
    static void spinUpTo(long nanos) {
        long end = System.nanoTime() + ThreadLocalRandom.current().nextLong(nanos);
        while (System.nanoTime() - end < 0) {
            Thread.onSpinWait();
        }
    }

    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(30));
    }

    static long threadsNamed(String prefix) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith(prefix))
                .count();
    }

    /** Collects garbage and returns the bytes that survived, leaving out what other threads have allocated since. */
    static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP && pool.getCollectionUsage() != null)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }
}
