package dev.lapse.redis;

import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;

/** Two near caches on one healthy server. Only {@code cacheA} has a default TTL. */
abstract class TwoCachesFixture extends RedisFixture {
    RedisServer server;
    RedisCommands<String, String> redis;
    NearCache<String, String> cacheA;
    NearCache<String, String> cacheB;

    @BeforeEach
    void start() throws Exception {
        server = server(false);
        redis = commands(server);
        cacheA = closeAfterTest(
                builder(server.port).defaultTtl(Duration.ofMinutes(5)).build());
        cacheB = closeAfterTest(builder(server.port).build());
    }
}
