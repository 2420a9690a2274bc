package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class ClusterTest extends ClusterFixture {
    private static final int SLOT = SlotHash.getSlot("b");

    private NearCache<String, String> cacheA;
    private NearCache<String, String> cacheB;

    @BeforeEach
    void start() throws Exception {
        startCluster();
        cacheA = closeAfterTest(clusterBuilder().build());
        cacheB = closeAfterTest(clusterBuilder().build());
        cacheA.set("a", "1");
        cacheA.set("b", "1");
        awaitLocalHit(cacheA, "a", "1");
        awaitLocalHit(cacheA, "b", "1");
        eventually().until(() -> nodes.get(REPLICA).dbsize() == 1);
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
        beginMove();
        moveKey("b");
        List.of(1, 0, 2).forEach(node -> nodes.get(node).clusterSetSlotNode(SLOT, id(1)));
        var pause = new CommandArgs<>(StringCodec.UTF8).add("PAUSE").add(60_000).add("WRITE");
        target.dispatch(CommandType.CLIENT, new StatusOutput<>(StringCodec.UTF8), pause);
        Future<Object> write = inThread(Executors.callable(() -> cacheA.set("{b}new", "1")));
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
    void deadMastersCopiesAreDroppedAndItsReplicaTakesOver() {
        servers.get(0).kill();
        eventually().until(() -> cacheA.stats().copies() <= 1);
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

    private void beginMove() {
        nodes.get(1).clusterSetSlotImporting(SLOT, id(0));
        nodes.get(0).clusterSetSlotMigrating(SLOT, id(1));
    }

    private void moveKey(String key) {
        nodes.get(0).migrate(RedisServer.HOST, servers.get(1).port, key, 0, 10_000);
    }

    @Test
    void redirectWithNoHostIsFollowed() {
        assumeFalse(
                nodes.get(0).configGet("cluster-preferred-endpoint-type").isEmpty(), "Redis 6.2 always names the host");
        nodes.forEach(node -> node.configSet("cluster-preferred-endpoint-type", "unknown-endpoint"));
        beginMove();
        moveKey("b");
        assertThatThrownBy(() -> nodes.get(0).get("b")).hasMessageMatching("ASK \\d+ :\\d+");
        cacheB.set("b", "asked");
        assertThat(cacheB.get("b")).isEqualTo("asked");
        List.of(1, 0, 2).forEach(node -> nodes.get(node).clusterSetSlotNode(SLOT, id(1)));
        assertTracked("moved");
    }

    /** The first load ends with its claim on the old master, and the second with its claim on the new master. */
    @Test
    void loadThatEndsWhileItsSlotMovesGivesItsValue() {
        assertThat(cacheA.get("{b}2", second -> {
                    String first = cacheA.get("{b}1", key -> {
                        beginMove();
                        return "first";
                    });
                    moveKey(nodes.get(0).keys("{b}2*{*}").get(0));
                    return first + " and second";
                }))
                .isEqualTo("first and second");
    }

    @Test
    void bulkCallsAndClearReachEveryMaster() {
        NearCache<String, String> prefixed =
                closeAfterTest(clusterBuilder().keyPrefix("p:").build());
        List<String> keys = IntStream.range(0, 100).mapToObj(i -> "k" + i).toList();
        Map<String, String> values = keys.stream().collect(Collectors.toMap(key -> key, key -> "v" + key));
        assertThat(prefixed.getAll(keys, missing -> values)).isEqualTo(values);
        assertThat(prefixed.getAll(keys)).isEqualTo(values);
        assertThat(nodes.subList(0, REPLICA)).allMatch(node -> !node.keys("p:*").isEmpty());
        prefixed.clear();
        assertThat(nodes.subList(0, REPLICA)).allMatch(node -> node.keys("p:*").isEmpty());
        assertThat(cacheB.getAll(List.of("a", "b"))).hasSize(2);
    }

    @Test
    void keysWithBracesAreLoadedAndRemovedInTheirSlots() {
        for (String key : List.of("a{b", "a{}b", "}{", "{a}b")) {
            assertThat(cacheA.get(key, same -> "stale " + cacheB.remove(key))).isEqualTo("stale false");
            assertThat(cacheA.get(key, same -> "loaded")).isEqualTo("loaded");
            assertThat(cacheB.get(key)).isEqualTo("loaded");
        }
    }

    @Test
    void absenceEndsWhenTheKeyAppearsOnTheNodeThatItsSlotIsMovingTo() {
        NearCache<String, String> cache =
                closeAfterTest(clusterBuilder().absentTtl(Duration.ofHours(1)).build());
        assertThat(cache.get("{b}new")).isNull();
        beginMove();
        cacheB.set("{b}new", "1");
        eventually().until(() -> "1".equals(cache.get("{b}new")));
    }
}
