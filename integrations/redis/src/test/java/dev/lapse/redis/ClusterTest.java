package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs three masters and a replica of the first. The first master holds the key "b", and the last holds "a". */
class ClusterTest extends RedisFixture {
    private static final int REPLICA = 3;
    private static final int SLOT = SlotHash.getSlot("b");

    private final List<RedisServer> servers = new ArrayList<>();
    private final List<RedisCommands<String, String>> nodes = new ArrayList<>();
    private NearCache<String, String> cacheA;
    private NearCache<String, String> cacheB;

    @BeforeEach
    void start() throws Exception {
        for (int i = 0; i <= REPLICA; i++) {
            servers.add(server(true));
            RedisCommands<String, String> node = commands(servers.get(i));
            nodes.add(node);
            node.clusterSetConfigEpoch(i + 1);
            int index = i;
            if (i < REPLICA) {
                node.clusterAddSlots(IntStream.range(0, SlotHash.SLOT_COUNT)
                        .filter(slot -> slot * 3 / SlotHash.SLOT_COUNT == index)
                        .toArray());
            }
            for (RedisServer earlier : servers.subList(0, i)) {
                var meet = new CommandArgs<>(StringCodec.UTF8)
                        .add("MEET")
                        .add(RedisServer.HOST)
                        .add(earlier.port)
                        .add(earlier.busPort);
                node.dispatch(CommandType.CLUSTER, new StatusOutput<>(StringCodec.UTF8), meet);
            }
        }
        eventually().ignoreExceptions().untilAsserted(() -> nodes.get(REPLICA).clusterReplicate(id(0)));
        eventually()
                .until(() -> nodes.stream()
                        .allMatch(node -> node.clusterInfo().contains("cluster_state:ok")
                                && node.clusterNodes().contains("slave")));
        eventually().until(() -> nodes.get(REPLICA).info("replication").contains("master_link_status:up"));
        cacheA = cache();
        cacheB = cache();
        cacheA.set("a", "1");
        cacheA.set("b", "1");
        awaitLocalHit(cacheA, "a", "1");
        awaitLocalHit(cacheA, "b", "1");
        eventually().until(() -> nodes.get(REPLICA).dbsize() == 1);
    }

    private NearCache<String, String> cache() {
        RedisClusterClient client =
                closeAfterTest(RedisClusterClient.create(RESOURCES, uri(servers.get(1).port, Duration.ofSeconds(2))));
        return closeAfterTest(withLongIntervals(NearCache.builder(client, StringCodec.UTF8))
                .heartbeat(Duration.ofMillis(300))
                .build());
    }

    private String id(int node) {
        return nodes.get(node).clusterMyId();
    }

    private void assertTracked(String value) {
        eventually().ignoreExceptions().untilAsserted(() -> cacheB.set("b", value));
        awaitLocalHit(cacheA, "b", value);
        cacheB.set("b", value + " again");
        awaitLocalHit(cacheA, "b", value + " again");
    }

    @Test
    void instancesAgreeOnEveryNodeAndFollowAMovingSlot() throws Exception {
        var plain = closeAfterTest(RedisClusterClient.create(RESOURCES, uri(servers.get(1).port, TIMEOUT)))
                .connect()
                .sync();
        assertAgreementAfterWrites(List.of(cacheA, cacheB), plain::get, 10);

        nodes.get(1).clusterSetSlotImporting(SLOT, id(0));
        nodes.get(0).clusterSetSlotMigrating(SLOT, id(1));
        assertTracked("before the key moves");
        assertThat(cacheA.get("{b}new", key -> "loaded")).isEqualTo("loaded");
        nodes.get(0).migrate(RedisServer.HOST, servers.get(1).port, "b", 0, 10_000);
        for (String value : List.of("between", "the nodes")) {
            cacheB.set("b", value);
            eventually().until(() -> value.equals(cacheA.get("b")));
        }
        assertThat(cacheB.remove("b")).isTrue();
        List.of(1, 0, 2).forEach(node -> nodes.get(node).clusterSetSlotNode(SLOT, id(1)));
        assertTracked("moved");
    }

    /** A write that was sent again could overwrite a newer value. */
    @Test
    void redirectedWriteIsNotResentAfterADisconnect() {
        RedisCommands<String, String> target = nodes.get(1);
        target.clusterSetSlotImporting(SLOT, id(0));
        nodes.get(0).clusterSetSlotMigrating(SLOT, id(1));
        var pause = new CommandArgs<>(StringCodec.UTF8).add("PAUSE").add(60_000).add("WRITE");
        target.dispatch(CommandType.CLIENT, new StatusOutput<>(StringCodec.UTF8), pause);
        Future<Boolean> write = inThread(() -> cacheA.remove("{b}new"));
        eventually().until(() -> target.info("clients").contains("blocked_clients:1"));
        target.clientKill(KillArgs.Builder.typeNormal());
        assertThatThrownBy(write::get).hasCauseInstanceOf(RedisConnectionException.class);
    }

    @Test
    void plannedFailoverDropsTheOldMastersCopies() {
        nodes.get(REPLICA).clusterFailover(false);
        eventually().until(() -> nodes.get(0).info("replication").contains("role:slave"));
        eventually().until(() -> cacheA.stats().copies() <= 1);
        assertTracked("promoted");
    }

    @Test
    void deadMasterIsAnOutageUntilItsReplicaTakesOver() {
        servers.get(0).kill();
        eventually().until(() -> cacheA.stats().copies() <= 1);
        assertThatThrownBy(() -> cacheA.get("b")).isInstanceOf(RedisException.class);
        assertTracked("promoted");
        awaitLocalHit(cacheA, "a", "1");
    }

    @Test
    void cacheSwitchesFromASuspendedMasterToItsReplica() throws Exception {
        servers.get(0).signal("STOP");
        assertTracked("promoted");
    }

    /** The other masters may have promoted its replica, whose writes the isolated master would never report. */
    @Test
    void copiesFromAnIsolatedMasterAreDropped() throws Exception {
        servers.get(1).signal("STOP");
        servers.get(2).signal("STOP");
        eventually().until(() -> cacheA.stats().copies() == 0);
        assertThatThrownBy(() -> cacheA.get("b")).hasMessageContaining("CLUSTERDOWN");
    }
}
