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

/** Three masters, and a replica of the first, which holds the key "b". The last holds "a". */
class ClusterTest extends Fixture {
    private static final int REPLICA = 3;
    private static final int SLOT = SlotHash.getSlot("b");

    private final List<Server> servers = new ArrayList<>();
    private final List<RedisCommands<String, String>> nodes = new ArrayList<>();
    private NearCache<String, String> one;
    private NearCache<String, String> other;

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
            for (Server earlier : servers.subList(0, i)) {
                var meet = new CommandArgs<>(StringCodec.UTF8)
                        .add("MEET")
                        .add(Server.HOST)
                        .add(earlier.port)
                        .add(earlier.busPort);
                node.dispatch(CommandType.CLUSTER, new StatusOutput<>(StringCodec.UTF8), meet);
            }
        }
        soon().ignoreExceptions().untilAsserted(() -> nodes.get(REPLICA).clusterReplicate(id(0)));
        soon().until(() -> nodes.stream()
                .allMatch(node -> node.clusterInfo().contains("cluster_state:ok")
                        && node.clusterNodes().contains("slave")));
        soon().until(() -> nodes.get(REPLICA).info("replication").contains("master_link_status:up"));
        one = cache();
        other = cache();
        one.set("a", "1");
        one.set("b", "1");
        awaitCopy(one, "a", "1");
        awaitCopy(one, "b", "1");
        soon().until(() -> nodes.get(REPLICA).dbsize() == 1);
    }

    private NearCache<String, String> cache() {
        RedisClusterClient client =
                closing(RedisClusterClient.create(RESOURCES, uri(servers.get(1).port, Duration.ofSeconds(2))));
        return closing(patient(NearCache.builder(client, StringCodec.UTF8))
                .heartbeat(Duration.ofMillis(300))
                .build());
    }

    private String id(int node) {
        return nodes.get(node).clusterMyId();
    }

    private void assertTracked(String value) {
        soon().ignoreExceptions().untilAsserted(() -> other.set("b", value));
        awaitCopy(one, "b", value);
        other.set("b", value + " again");
        awaitCopy(one, "b", value + " again");
    }

    @Test
    void instancesAgreeOnEveryNodeAndFollowAMovingSlot() throws Exception {
        var plain = closing(RedisClusterClient.create(RESOURCES, uri(servers.get(1).port, TIMEOUT)))
                .connect()
                .sync();
        assertAgreementAfterWrites(List.of(one, other), plain::get, 10);

        nodes.get(1).clusterSetSlotImporting(SLOT, id(0));
        nodes.get(0).clusterSetSlotMigrating(SLOT, id(1));
        assertTracked("before the key moves");
        assertThat(one.get("{b}new", key -> "loaded")).isEqualTo("loaded");
        nodes.get(0).migrate(Server.HOST, servers.get(1).port, "b", 0, 10_000);
        for (String value : List.of("between", "the nodes")) {
            other.set("b", value);
            soon().until(() -> value.equals(one.get("b")));
        }
        assertThat(other.remove("b")).isTrue();
        List.of(1, 0, 2).forEach(node -> nodes.get(node).clusterSetSlotNode(SLOT, id(1)));
        assertTracked("moved");
    }

    /** Sent again, it could land on a newer write. */
    @Test
    void redirectedWriteIsNotRepeatedAfterADrop() {
        RedisCommands<String, String> target = nodes.get(1);
        target.clusterSetSlotImporting(SLOT, id(0));
        nodes.get(0).clusterSetSlotMigrating(SLOT, id(1));
        var pause = new CommandArgs<>(StringCodec.UTF8).add("PAUSE").add(60_000).add("WRITE");
        target.dispatch(CommandType.CLIENT, new StatusOutput<>(StringCodec.UTF8), pause);
        Future<Boolean> write = inThread(() -> one.remove("{b}new"));
        soon().until(() -> target.info("clients").contains("blocked_clients:1"));
        target.clientKill(KillArgs.Builder.typeNormal());
        assertThatThrownBy(write::get).hasCauseInstanceOf(RedisConnectionException.class);
    }

    @Test
    void plannedFailoverEndsTheOldMastersCopies() {
        nodes.get(REPLICA).clusterFailover(false);
        soon().until(() -> nodes.get(0).info("replication").contains("role:slave"));
        soon().until(() -> one.stats().copies() <= 1);
        assertTracked("promoted");
    }

    @Test
    void deadMasterIsAnOutageUntilItsReplicaTakesOver() {
        servers.get(0).kill();
        soon().until(() -> one.stats().copies() <= 1);
        assertThatThrownBy(() -> one.get("b")).isInstanceOf(RedisException.class);
        assertTracked("promoted");
        awaitCopy(one, "a", "1");
    }

    @Test
    void frozenMasterIsLeftForItsReplica() throws Exception {
        servers.get(0).signal("STOP");
        assertTracked("promoted");
    }

    /** The others may have promoted its replica, and it would not hear of their writes. */
    @Test
    void masterThatIsCutOffLosesItsCopies() throws Exception {
        servers.get(1).signal("STOP");
        servers.get(2).signal("STOP");
        soon().until(() -> one.stats().copies() == 0);
        assertThatThrownBy(() -> one.get("b")).hasMessageContaining("CLUSTERDOWN");
    }
}
