package dev.lapse.benchmarks.harness;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.IntConsumer;

/** Measures what the current thread allocates, by the JVM's own count. */
public final class Allocation {
    private Allocation() {}

    /** Returns the mean bytes for each call, after twice as many calls to warm up. A call gets its running number. */
    public static double bytesPerCall(int calls, IntConsumer call) {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        threads.setThreadAllocatedMemoryEnabled(true);
        repeat(0, 2 * calls, call);
        long before = threads.getCurrentThreadAllocatedBytes();
        repeat(2 * calls, 3 * calls, call);
        return (double) (threads.getCurrentThreadAllocatedBytes() - before) / calls;
    }

    private static void repeat(int from, int to, IntConsumer call) {
        for (int number = from; number < to; number++) {
            call.accept(number);
        }
    }
}
