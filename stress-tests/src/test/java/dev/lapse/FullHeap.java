package dev.lapse;

import java.util.List;

/** Fills the heap of a JVM that was started with {@link #JVM_OPTIONS}, to within a given number of bytes. */
final class FullHeap {
    /**
     * Without thread-local buffers, and with full compaction, every free byte can be allocated. The interpreter makes
     * every allocation that the source does.
     */
    static final List<String> JVM_OPTIONS = List.of(
            "-Xms8m",
            "-Xmx8m",
            "-Xmn5m",
            "-XX:SurvivorRatio=60",
            "-XX:+UseSerialGC",
            "-XX:-UseTLAB",
            "-XX:MarkSweepDeadRatio=0",
            "-XX:MarkSweepAlwaysCompactCount=1",
            "-Xint");

    /** The size of the smallest object, so a step of this size passes over no allocation. */
    static final int STEP = 16;

    private static final int PREALLOCATED_ERRORS = 4;
    private static final int BLOCK = 4096;
    private static final byte[][] BLOCKS = new byte[2048][];
    private static final Runtime RUNTIME = Runtime.getRuntime();

    private static Link filler;

    @SuppressWarnings("UnusedVariable") // It occupies the bytes that are to be free.
    private static byte[] reserve;

    private static final class Link {
        @SuppressWarnings("UnusedVariable") // It keeps the chain alive.
        final Link next;

        Link(Link next) {
            this.next = next;
        }
    }

    private FullHeap() {}

    /**
     * Uses up the errors that the JVM has allocated in advance, each of which frees a stack trace when it is dropped.
     */
    static void prepare() {
        // A pool's thread may die of the full heap. Printing that could fail a class initializer that the run needs.
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            if (!(failure instanceof OutOfMemoryError)) {
                failure.printStackTrace(System.out);
            }
        });
        for (int i = 0; i < PREALLOCATED_ERRORS; i++) {
            fill(0);
            free();
        }
    }

    static void fill(int freeBytes) {
        reserve = freeBytes < STEP ? null : new byte[freeBytes - STEP];
        System.gc();
        try {
            for (int i = 0; RUNTIME.freeMemory() > 4 * BLOCK; i++) {
                BLOCKS[i] = new byte[BLOCK];
            }
        } catch (OutOfMemoryError fragmented) {
            // The links take what is left.
        }
        try {
            while (true) {
                filler = new Link(filler);
            }
        } catch (OutOfMemoryError full) {
            reserve = null;
        }
    }

    /** Returns the bytes that a step allocates, if no other thread allocates meanwhile. */
    static long allocatedBy(Runnable step) {
        System.gc();
        long before = RUNTIME.freeMemory();
        step.run();
        return before - RUNTIME.freeMemory();
    }

    static void free() {
        filler = null;
        for (int i = 0; i < BLOCKS.length; i++) {
            BLOCKS[i] = null;
        }
    }
}
