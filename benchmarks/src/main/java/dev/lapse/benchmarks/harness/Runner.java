package dev.lapse.benchmarks.harness;

/**
 * Runs requests on one cache, a time slice at a time. This interface is the only type outside the JDK that a runner
 * from an {@link IsolatedLoader} shares with its caller.
 */
public interface Runner extends AutoCloseable {
    /** The length of a slice. */
    int SLICE_MILLIS = 60;

    /** Runs one thread's part of a slice, and returns the number of its requests. */
    long runSlice(int thread);

    /** Waits for the background work that the slice's requests caused. The wait counts as part of the slice. */
    default void finishSlice() {}

    /** Leaves the cache with nothing to do during another cache's slice. This call is not timed. */
    default void becomeIdle() throws InterruptedException {}

    @Override
    void close();
}
