package dev.lapse;

import static dev.lapse.OutOfMemoryChecks.await;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A child JVM of {@link OutOfMemoryTest}, in which an entry expires and two loads time out while the heap is full. No
 * call follows, so the background threads must catch up by themselves.
 */
public final class FullHeapBackgroundRun {
    /** Long enough to fill the heap first. If it is not, a round passes without proving anything. */
    private static final Duration DELAY = Duration.ofMillis(300);

    private FullHeapBackgroundRun() {}

    public static void main(String[] arguments) {
        FullHeap.prepare();
        for (int free : new int[] {0, 64, 160, 400}) {
            AtomicInteger notifications = new AtomicInteger();
            Cache<Integer, Integer> cache = Cache.<Integer, Integer>builder()
                    .loadTimeout(DELAY)
                    .onRemoval((key, value, cause) -> notifications.incrementAndGet())
                    .build();
            // The JVM resolves a method at its first call, which allocates. That must not fail in the listener.
            new AtomicInteger().incrementAndGet();
            CompletableFuture<Integer> stage = new CompletableFuture<>();
            cache.set(0, 0, DELAY);
            // While a timer is left, the reaper hands on the notifications that are waiting.
            cache.set(3, 0, Duration.ofHours(1));
            CompletableFuture<Integer> first = cache.getAsync(1, key -> stage);
            CompletableFuture<Integer> second = cache.getAsync(2, key -> stage);

            long pause = DELAY.toNanos() * 5 / 4;
            long start = System.nanoTime();
            LockSupport.parkNanos(1);
            FullHeap.fill(free);
            while (System.nanoTime() - start < pause) {
                LockSupport.parkNanos(pause / 10);
            }
            FullHeap.free();

            await(() -> first.isCompletedExceptionally() && second.isCompletedExceptionally(), "no timeout", free);
            await(() -> notifications.get() == 1, "no notification", free);
            cache.close();
        }
    }
}
