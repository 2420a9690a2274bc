package dev.lapse;

import java.time.Duration;
import java.util.concurrent.Semaphore;

/** A small application that starts every thread Lapse has, for a throwaway class loader or another JVM to run. */
public final class SampleApplication {
    private SampleApplication() {}

    /** Closes its cache if the first argument is "close", and otherwise just drops it. */
    public static void main(String[] arguments) throws InterruptedException {
        Semaphore expired = new Semaphore(0);
        Cache<Integer, Integer> cache = Cache.<Integer, Integer>builder()
                .maximumSize(10_000)
                .onRemoval((key, value, cause) -> {
                    if (cause == RemovalCause.EXPIRED) {
                        expired.release();
                    }
                })
                .build();
        // Enough evictions that this thread delivers some notifications itself.
        for (int key = 0; key < 100_000; key++) {
            cache.set(key, key, Duration.ofHours(1));
            cache.get(key / 2);
        }
        cache.set(-1, -1, Duration.ofMillis(10));
        expired.acquire();
        if (cache.count() != 9999) {
            throw new AssertionError(cache.count());
        }
        if (arguments[0].equals("close")) {
            cache.close();
        }
    }
}
