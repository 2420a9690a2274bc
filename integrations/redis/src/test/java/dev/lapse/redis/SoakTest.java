package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.MigrateArgs;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.codec.StringCodec;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Three instances write and read the same keys while servers restart, fail over and move slots. Each of those happens
 * at least once, and they go on for the number of seconds in the property {@code soak.seconds}.
 */
@Timeout(value = 1, unit = TimeUnit.DAYS)
@Tag("long")
class SoakTest extends ClusterFixture {
    private static final long SECONDS = Long.getLong("soak.seconds", 6);
    private static final List<String> KEYS =
            IntStream.range(0, 30).mapToObj(i -> "k" + i).toList();

    /** Allows for the rounding of two clocks to milliseconds. */
    private static final long ROUNDING_MILLIS = 2;

    private final List<NearCache<String, String>> instances = new ArrayList<>();
    private final AtomicLong calls = new AtomicLong();

    /** Odd while a server is being replaced, which can lose writes, as Redis replicates asynchronously. */
    private final AtomicInteger takeovers = new AtomicInteger();

    private List<Future<Object>> workers;
    private volatile boolean stop;

    /** A value is the time at which its key expires. A loaded value has none, and starts with a letter. */
    private static void assertNotLate(String value, long calledAt) {
        if (value != null && !value.startsWith("loaded")) {
            assertThat(calledAt).as("a copy outlived its key").isLessThan(Long.parseLong(value) + ROUNDING_MILLIS);
        }
    }

    private void makeCall(NearCache<String, String> cache, String ownKey, Random random) {
        String key = KEYS.get(random.nextInt(KEYS.size()));
        long now = System.currentTimeMillis();
        long deadline = now + (random.nextBoolean() ? 1 + random.nextInt(50) : 3_600_000);
        switch (random.nextInt(16)) {
            case 0, 1 -> cache.set(key, "" + deadline, Instant.ofEpochMilli(deadline));
            case 2 -> cache.remove(key);
            case 3 -> assertNotLate(cache.get(key, same -> "loaded " + now), now);
            case 4 ->
                assertNotLate(
                        cache.getAsync(key, same -> CompletableFuture.completedFuture("loaded " + now))
                                .join(),
                        now);
            case 5 ->
                cache.getAll(KEYS.subList(0, 10), missing -> Map.of(key, "loaded " + now))
                        .values()
                        .forEach(value -> assertNotLate(value, now));
            case 6 -> {
                int before = takeovers.get();
                String value = "" + random.nextLong();
                cache.set(ownKey, value);
                String read = cache.get(ownKey);
                if (before % 2 == 0 && takeovers.get() == before) {
                    assertThat(read).as("an instance's own write").isEqualTo(value);
                }
            }
            default -> assertNotLate(cache.get(key), now);
        }
    }

    private Future<Object> startWorker(int number) {
        return inThread(() -> {
            Random random = new Random(number);
            while (!stop) {
                try {
                    makeCall(instances.get(number % instances.size()), "own" + number, random);
                    calls.incrementAndGet();
                } catch (RedisException | CompletionException outage) {
                    assertThat(outage instanceof CompletionException ? outage.getCause() : outage)
                            .isInstanceOf(RedisException.class);
                    LockSupport.parkNanos(1_000_000);
                }
            }
            return null;
        });
    }

    private int masterOfFirstShard() {
        return nodes.get(0).info("replication").contains("role:master") ? 0 : REPLICA;
    }

    private void awaitHealthyCluster() {
        eventually()
                .ignoreExceptions()
                .until(() -> nodes.stream()
                                .allMatch(node -> node.clusterInfo().contains("cluster_state:ok")
                                        && !node.clusterNodes().contains("fail"))
                        && nodes.get(REPLICA - masterOfFirstShard())
                                .info("replication")
                                .contains("master_link_status:up"));
    }

    private void replaceAServer(Runnable change) {
        takeovers.incrementAndGet();
        change.run();
        awaitHealthyCluster();
        takeovers.incrementAndGet();
    }

    private void restart() {
        servers.get(2).kill();
        servers.get(2).start();
    }

    private void failOver() {
        RedisCommands<String, String> replica = nodes.get(REPLICA - masterOfFirstShard());
        eventually()
                .ignoreExceptions()
                .until(() ->
                        replica.info("replication").contains("role:master") || replica.clusterFailover(false) == null);
    }

    private void killAMaster() {
        int master = masterOfFirstShard();
        servers.get(master).kill();
        eventually().until(() -> nodes.get(REPLICA - master).info("replication").contains("role:master"));
        servers.get(master).start();
        eventually()
                .ignoreExceptions()
                .until(() -> nodes.get(master).info("replication").contains("role:slave"));
    }

    /** Moves the slots of the shared keys that are on one master to another. */
    private void moveSlots(int from, int to) {
        // The names of claims are not UTF-8.
        try (var connection = client(servers.get(from).port, TIMEOUT).connect(new StringCodec(ISO_8859_1))) {
            moveSlots(connection.sync(), from, to);
        }
    }

    private void moveSlots(RedisCommands<String, String> source, int from, int to) {
        for (String key : KEYS) {
            int slot = SlotHash.getSlot("p:" + key);
            if (ClusterPartitionParser.parse(source.clusterNodes())
                    .getMasterBySlot(slot)
                    .getNodeId()
                    .equals(id(from))) {
                nodes.get(to).clusterSetSlotImporting(slot, id(from));
                source.clusterSetSlotMigrating(slot, id(to));
                for (List<String> left = source.clusterGetKeysInSlot(slot, 10);
                        !left.isEmpty();
                        left = source.clusterGetKeysInSlot(slot, 10)) {
                    source.migrate(
                            RedisServer.HOST,
                            servers.get(to).port,
                            0,
                            10_000,
                            MigrateArgs.Builder.keys(left).replace());
                }
                List.of(to, from).forEach(node -> nodes.get(node).clusterSetSlotNode(slot, id(to)));
            }
        }
    }

    private void awaitCalls() {
        long before = calls.get();
        eventually().until(() -> calls.get() > before + 500 || workers.stream().anyMatch(Future::isDone));
    }

    private static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private long connections() {
        return nodes.stream()
                .mapToLong(node -> node.clientList().lines().count())
                .sum();
    }

    @Test
    void promisesHoldAndNothingGrows() throws Exception {
        startCluster();
        instances.add(closeAfterTest(clusterBuilder().keyPrefix("p:").build()));
        instances.add(closeAfterTest(clusterBuilder()
                .keyPrefix("p:")
                .fallBackToLoader()
                .absentTtl(TIMEOUT)
                .build()));
        instances.add(closeAfterTest(clusterBuilder()
                .keyPrefix("p:")
                .loadOnce(Duration.ofMillis(200))
                .build()));
        workers = IntStream.range(0, 6).mapToObj(this::startWorker).toList();
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(SECONDS);
        awaitCalls();
        long threads = Thread.activeCount();
        long heap = usedHeap();
        try {
            for (int round = 0;
                    (round == 0 || System.nanoTime() < end) && workers.stream().noneMatch(Future::isDone);
                    round++) {
                moveSlots(1 + round % 2, 2 - round % 2);
                for (Runnable change : List.<Runnable>of(this::restart, this::failOver, this::killAMaster)) {
                    awaitCalls();
                    replaceAServer(change);
                }
            }
            awaitCalls();
        } finally {
            stop = true;
            for (Future<Object> worker : workers) {
                worker.get();
            }
        }

        var plain = closeAfterTest(RedisClusterClient.create(RESOURCES, uri(servers.get(1).port, TIMEOUT)))
                .connect();
        for (String key : KEYS) {
            eventually()
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(instances)
                            .allSatisfy(cache -> assertThat(cache.get(key))
                                    .isEqualTo(plain.sync().get("p:" + key))));
        }
        plain.close();
        assertThat(instances)
                .allMatch(
                        cache -> cache.stats().reconnects() > 0 && cache.stats().localHits() > 0);
        // Each instance has three connections for a server, and the test has one. Replication counts twice.
        eventually()
                .untilAsserted(() ->
                        assertThat(connections()).isLessThanOrEqualTo((3L * instances.size() + 1) * nodes.size() + 2));
        eventually().untilAsserted(() -> assertThat((long) Thread.activeCount()).isLessThanOrEqualTo(threads + 2));
        assertThat(usedHeap() - heap)
                .as("growth of the heap over %d calls", calls.get())
                .isLessThan(8_000_000);
        System.out.printf(
                "%d calls, %d takeovers, heap %+d bytes%n", calls.get(), takeovers.get() / 2, usedHeap() - heap);
    }
}
