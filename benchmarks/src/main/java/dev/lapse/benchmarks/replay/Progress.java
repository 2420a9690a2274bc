package dev.lapse.benchmarks.replay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Prints the current status at intervals, from a thread of its own. Work that ends within one interval prints nothing.
 */
final class Progress implements AutoCloseable {
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    private volatile Supplier<String> status = () -> "preparing the trace";

    @SuppressWarnings("FutureReturnValueIgnored") // Closing the timer cancels the task.
    Progress(Duration interval, Consumer<String> out) {
        timer.scheduleWithFixedDelay(
                () -> out.accept(status.get()), interval.toMillis(), interval.toMillis(), MILLISECONDS);
    }

    /** Replaces the status. The supplier is called on the timer's thread. */
    void show(Supplier<String> status) {
        this.status = status;
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
