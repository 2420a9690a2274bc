package dev.lapse.redis;

import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;

/** Two instances and one healthy server. Only the first has a default TTL. */
abstract class TwoInstances extends Fixture {
    Server server;
    RedisCommands<String, String> redis;
    NearCache<String, String> one;
    NearCache<String, String> other;

    @BeforeEach
    void start() throws Exception {
        server = server(false);
        redis = commands(server);
        one = closing(builder(server.port).defaultTtl(Duration.ofMinutes(5)).build());
        other = closing(builder(server.port).build());
    }
}
