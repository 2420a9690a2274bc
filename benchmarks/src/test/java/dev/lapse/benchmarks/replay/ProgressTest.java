package dev.lapse.benchmarks.replay;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;

class ProgressTest {
    @Test
    void latestStatusIsPrintedWhileTheCallerIsBusy() {
        Queue<String> printed = new ConcurrentLinkedQueue<>();
        try (Progress progress = new Progress(Duration.ofMillis(5), printed::add)) {
            progress.show(() -> "reading");
            await().until(() -> printed.contains("reading"));
            progress.show(() -> "replaying");
            await().until(() -> printed.contains("replaying"));
        }
    }
}
