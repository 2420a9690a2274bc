package dev.lapse.engine.base;

import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** The log named {@code dev.lapse}. A logger is the user's code, so this is for any thread that holds no lock. */
public final class Log {
    /** Several times what the JDK needs to set up its logging. */
    private static final int FIRST_USE_BYTES = 1 << 20;

    private static volatile boolean hasLogged;

    private Log() {}

    /**
     * Drops the warning if the heap is full. The first warning may be what initializes the JVM's logging, which stays
     * broken if memory runs out half way, so that warning first checks for free memory.
     */
    @SuppressWarnings("ReachabilityFenceUsage") // The fence keeps the compiler from leaving out the allocation.
    public static void warn(String subject, String message, long count, @Nullable Throwable failure) {
        try {
            if (!hasLogged) {
                Reference.reachabilityFence(new byte[FIRST_USE_BYTES]);
            }
            String text = subject + ": " + message + " (" + count + " so far)";
            System.getLogger("dev.lapse").log(Level.WARNING, text, failure);
            hasLogged = true;
        } catch (VirtualMachineError | LinkageError noMemoryOrNoLogging) {
            // The caller has work to finish, which matters more than the warning.
        }
    }
}
