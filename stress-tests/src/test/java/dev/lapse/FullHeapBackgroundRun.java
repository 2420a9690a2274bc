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

    private static final int FREE_HEAP = -1;
    private static final int[] FREE_BYTES = {0, 64, 160, 400};

    private FullHeapBackgroundRun() {}

    public static void main(String[] arguments) {
        FullHeap.prepare();
        play(FREE_HEAP);
        for (int free : FREE_BYTES) {
            play(free);
        }
    }

    private static void play(int free) {
        AtomicInteger notifications = new AtomicInteger();
        Cache<Integer, Integer> cache = Cache.<Integer, Integer>builder()
                .loadTimeout(DELAY)
                .onRemoval((key, value, cause) -> notifications.incrementAndGet())
                .build();
        CompletableFuture<Integer> stage = new CompletableFuture<>();
        cache.set(0, 0, DELAY);
        CompletableFuture<Integer> first = cache.getAsync(1, key -> stage);
        CompletableFuture<Integer> second = cache.getAsync(2, key -> stage);
        // The reaper next visits the cache for this entry, so it is no help with a delivery that has failed.
        cache.set(3, 0, Duration.ofHours(1));

        long pause = DELAY.toNanos() * 5 / 4;
        long start = System.nanoTime();
        if (free != FREE_HEAP) {
            FullHeap.fill(free);
        }
        do {
            LockSupport.parkNanos(pause / 10);
        } while (System.nanoTime() - start < pause);
        FullHeap.free();

        await(() -> first.isCompletedExceptionally() && second.isCompletedExceptionally(), "no timeout", free);
        await(() -> notifications.get() == 1, "no notification", free);
        cache.close();
    }
}
