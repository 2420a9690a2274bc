package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A single master is replaced by its replica. */
@Tag("long")
class FailoverTest extends RedisFixture {
    private RedisServer master;
    private RedisServer replica;

    @BeforeEach
    void start() throws IOException {
        master = server(false);
        commands(master).set("a", "1");
        replica = replicaOf(master);
    }

    /** The proxy stands for a DNS name that now leads to the new master. Old connections stay where they were. */
    private NearCache<String, String> cacheOnADemotedMaster(Duration heartbeat) throws IOException {
        TcpProxy address = closeAfterTest(new TcpProxy(master));
        NearCache<String, String> cache =
                closeAfterTest(builder(address.port()).heartbeat(heartbeat).build());
        awaitLocalHit(cache, "a", "1");
        commands(replica).replicaofNoOne();
        address.target = replica;
        // The old master follows a server that never answers, so it reports no change either.
        RedisServer dead = server(false);
        dead.kill();
        commands(master).replicaof(RedisServer.HOST, dead.port);
        return cache;
    }

    @Test
    void writeThatADemotedMasterRefusesGoesToTheNewMaster() throws IOException {
        NearCache<String, String> cache = cacheOnADemotedMaster(Duration.ofHours(1));
        cache.set("a", "2");
        assertThat(commands(replica).get("a")).isEqualTo("2");
        assertThat(cache.get("a")).isEqualTo("2");
        assertThat(cache.stats().reconnects()).isOne();
    }

    @Test
    void cacheThatOnlyReadsLeavesADemotedMaster() throws IOException {
        NearCache<String, String> cache = cacheOnADemotedMaster(Duration.ofMillis(200));
        commands(replica).set("a", "2");
        awaitLocalHit(cache, "a", "2");
    }

    /** The client's timeout is an hour, so only Sentinel's word can end the wait. */
    @Test
    void sentinelsSwitchFromAFrozenMasterIsFollowedByACallThatIsWaiting() throws Exception {
        RedisClient client = closeAfterTest(RedisClient.create(RESOURCES, sentinelFor(master, Duration.ofHours(1))));
        NearCache<String, String> cache = closeAfterTest(withLongIntervals(NearCache.builder(client, StringCodec.UTF8))
                .heartbeat(Duration.ofMillis(200))
                .build());
        master.signal("STOP");
        assertThat(inThread(() -> cache.get("a")).get(40, TimeUnit.SECONDS)).isEqualTo("1");
        cache.set("a", "2");
        awaitLocalHit(cache, "a", "2");
        commands(replica).set("a", "3");
        awaitLocalHit(cache, "a", "3");
    }

    @Test
    void clearThatAFailoverInterruptsLeavesNoKey() throws Exception {
        RedisCommands<String, String> old = commands(master);
        RedisCommands<String, String> promoted = commands(replica);
        old.eval("for i = 1, 50000 do redis.call('SET', 'p:' .. i, i) end", ScriptOutputType.STATUS);
        eventually().until(() -> promoted.dbsize() > 50_000);
        promoted.replicaofNoOne();
        TcpProxy address = closeAfterTest(new TcpProxy(master));
        NearCache<String, String> cache =
                closeAfterTest(builder(address.port()).keyPrefix("p:").build());
        address.target = replica;
        Future<Object> clear = inThread(Executors.callable(cache::clear));
        eventually().until(() -> old.dbsize() < 49_000);
        old.replicaof(RedisServer.HOST, replica.port);
        clear.get();
        assertThat(promoted.keys("p:*")).isEmpty();
    }
}
