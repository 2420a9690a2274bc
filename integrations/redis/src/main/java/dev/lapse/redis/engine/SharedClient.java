package dev.lapse.redis.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What all the caches on one Lettuce client share. It is closed when the last of them is. Thread-safe. */
final class SharedClient {
    /** A server compares every key that is written with every prefix that it tracks, so they must be few. */
    private static final int MAX_PREFIXES = 64;

    @GuardedBy("SharedClient.class")
    private static final IdentityHashMap<AbstractRedisClient, SharedClient> OPEN = new IdentityHashMap<>();

    final Topology topology;
    final ServerConnections connections;
    private final AbstractRedisClient client;
    private final Subscribers byPrefix = new Subscribers(false);
    private final Subscribers byKey = new Subscribers(true);

    /** The prefixes that servers are asked to track. None starts with another, as a server refuses that. */
    @GuardedBy("SharedClient.class")
    private final List<String> prefixes = new ArrayList<>();

    /** The heartbeat of each cache. The shortest applies. */
    @GuardedBy("SharedClient.class")
    private final Queue<Duration> heartbeats = new PriorityQueue<>();

    /**
     * One cache's use of a client.
     *
     * @param client what the cache shares with others
     * @param group the caches whose connections it uses
     * @param tracked the prefix that servers must track for it, which is empty if they track single keys, and null if
     *     the cache keeps no copies
     * @param listener receives the cache's invalidations
     * @param heartbeat the cache's own interval
     */
    record Membership(
            SharedClient client,
            Subscribers group,
            @Nullable String tracked,
            Subscribers.Listener listener,
            Duration heartbeat) {}

    private SharedClient(AbstractRedisClient client) {
        this.client = client;
        topology = client instanceof RedisClusterClient cluster
                ? new ClusterTopology(cluster)
                : new SingleServerTopology((RedisClient) client);
        connections = new ServerConnections(topology, List.of(byPrefix, byKey));
    }

    /** Adds a cache, and starts to connect in the background. */
    static synchronized Membership join(
            AbstractRedisClient client, Subscribers.Listener listener, boolean keepsCopies, Duration heartbeat) {
        SharedClient shared = OPEN.computeIfAbsent(client, SharedClient::new);
        String tracked = keepsCopies ? shared.trackedPrefixFor(listener.prefix()) : null;
        Subscribers group = tracked != null && tracked.isEmpty() ? shared.byKey : shared.byPrefix;
        group.add(listener);
        shared.heartbeats.add(heartbeat);
        shared.connections.setHeartbeat(shared.heartbeats.element());
        shared.connections.connectInBackground();
        return new Membership(shared, group, tracked, listener, heartbeat);
    }

    /** Returns a prefix that covers the given one, or an empty string if servers must track single keys. */
    @GuardedBy("SharedClient.class")
    private String trackedPrefixFor(String prefix) {
        for (String tracked : prefixes) {
            if (prefix.startsWith(tracked)) {
                return tracked;
            }
        }
        if (prefix.isEmpty()
                || prefixes.size() == MAX_PREFIXES
                || prefixes.stream().anyMatch(tracked -> tracked.startsWith(prefix))) {
            return "";
        }
        prefixes.add(prefix);
        return prefix;
    }

    /** Removes a cache. If it is the last, this blocks until the connections are closed. */
    void leave(Membership member) {
        synchronized (SharedClient.class) {
            member.group.remove(member.listener);
            heartbeats.remove(member.heartbeat);
            if (!heartbeats.isEmpty()) {
                connections.setHeartbeat(heartbeats.element());
                return;
            }
            OPEN.remove(client);
        }
        connections.close();
    }

    /** Tells all caches of a write by one of them, since they may have keys in common. */
    void onOwnWrite(byte[] name) {
        byPrefix.forEachOf(name, cache -> cache.onOwnWrite(name));
        byKey.forEachOf(name, cache -> cache.onOwnWrite(name));
    }

    void onOwnClear(String prefix) {
        Consumer<Subscribers.Listener> clear = cache -> {
            if (prefix.startsWith(cache.prefix()) || cache.prefix().startsWith(prefix)) {
                cache.onOwnClear(prefix);
            }
        };
        byPrefix.forEach(clear);
        byKey.forEach(clear);
    }

    /** Tells whether the client's own commands would now wait for a lost connection to be replaced. */
    boolean waitsForReconnect() {
        ClientOptions options = client.getOptions();
        return connections.hasConnected()
                && options.isAutoReconnect()
                && options.getDisconnectedBehavior() != DisconnectedBehavior.REJECT_COMMANDS;
    }
}
