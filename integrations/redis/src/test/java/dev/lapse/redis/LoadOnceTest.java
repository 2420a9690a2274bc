package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class LoadOnceTest extends TwoCachesFixture {
    private NearCache<String, String> instance(Duration wait) {
        return closeAfterTest(builder(server.port).loadOnce(wait).build());
    }

    @Test
    void oneOfTwentyInstancesRunsTheLoader() throws Exception {
        List<NearCache<String, String>> instances =
                Stream.generate(() -> instance(Duration.ofHours(1))).limit(20).toList();
        for (int round = 0; round < 20; round++) {
            String key = "hot" + round;
            List<Future<String>> reads = instances.stream()
                    .map(cache -> inThread(() -> cache.get(key, same -> "" + UUID.randomUUID())))
                    .toList();
            for (Future<String> read : reads) {
                assertThat(read.get()).isEqualTo(redis.get(key));
            }
        }
        assertThat(instances.stream().mapToLong(cache -> cache.stats().loads()).sum())
                .isEqualTo(20);
        assertThat(redis.dbsize()).isEqualTo(20);
    }

    /** The first instance's lock lasts an hour, so only the second's own limit can end its wait. */
    @Test
    void instanceThatDiesWhileItLoadsDelaysTheOthersOnlyByTheirWait() {
        NearCache<String, String> dying = instance(Duration.ofHours(1));
        CompletableFuture<String> never = dying.getAsync("a", key -> new CompletableFuture<>());
        eventually().until(() -> dying.stats().loads() == 1);
        dying.close();
        assertThat(instance(Duration.ofMillis(200)).get("a", key -> "second")).isEqualTo("second");
        assertThat(redis.get("a")).isEqualTo("second");
        assertThat(never).isNotDone();
    }

    @Test
    void failedLoadLetsTheNextInstanceLoadAndABulkCallLoadsItsOtherKeysFirst() throws Exception {
        NearCache<String, String> first = instance(Duration.ofHours(1));
        NearCache<String, String> second = instance(Duration.ofHours(1));
        CompletableFuture<String> row = new CompletableFuture<>();
        CompletableFuture<String> failing = first.getAsync("a", key -> row);
        eventually().until(() -> first.stats().loads() == 1);
        Future<Map<String, String>> waiting =
                inThread(() -> second.getAll(List.of("a", "b"), keys -> Map.of("a", "of " + keys, "b", "of " + keys)));
        eventually().until(() -> redis.exists("b") == 1);
        row.completeExceptionally(new IOException());
        assertThat(waiting.get()).isEqualTo(Map.of("a", "of [a]", "b", "of [b]"));
        assertThatThrownBy(failing::join).hasCauseInstanceOf(IOException.class);
    }
}
