package dev.lapse.redis;

import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Starts three masters and a replica of the first. The first master holds the key "b", and the last holds "a". */
abstract class ClusterFixture extends RedisFixture {
    static final int REPLICA = 3;

    final List<RedisServer> servers = new ArrayList<>();
    final List<RedisCommands<String, String>> nodes = new ArrayList<>();

    void startCluster() throws IOException {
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
                node.clusterMeet(RedisServer.HOST, earlier.port);
            }
        }
        eventually().ignoreExceptions().untilAsserted(() -> nodes.get(REPLICA).clusterReplicate(id(0)));
        eventually()
                .until(() -> nodes.stream()
                        .allMatch(node -> node.clusterInfo().contains("cluster_state:ok")
                                && node.clusterNodes().contains("slave")));
        eventually().until(() -> nodes.get(REPLICA).info("replication").contains("master_link_status:up"));
    }

    String id(int node) {
        return nodes.get(node).clusterMyId();
    }

    NearCacheBuilder<String, String> clusterBuilder() {
        RedisClusterClient client =
                closeAfterTest(RedisClusterClient.create(RESOURCES, uri(servers.get(1).port, Duration.ofSeconds(2))));
        return withLongIntervals(NearCache.builder(client, StringCodec.UTF8)).heartbeat(Duration.ofMillis(300));
    }
}
