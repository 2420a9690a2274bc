package dev.lapse.redis;

import static dev.lapse.redis.Pipeline.ascii;

import dev.lapse.redis.CommandRouter.Kind;
import dev.lapse.redis.CommandRouter.Request;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.protocol.CommandType;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Removes the keys that start with given bytes, in steps that are short for the server. Thread-safe; it blocks.
 *
 * <p>One scan removes the claims, and a second scan the values. A load that began earlier has then either lost its
 * claim or stored its value before the second scan. A single scan could pass a key before its load stored it, and come
 * to the claim afterwards.
 */
final class PrefixRemoval {
    private static final int KEYS_PER_STEP = 500;

    private static final int MAX_ATTEMPTS = 3;

    /** A refresh of a cluster's topology waits for every node, even for a frozen replica. */
    private static final long REFRESH_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Topology topology;
    private final ServerConnections connections;
    private final CommandRouter router;
    private final byte[] prefix;

    PrefixRemoval(Topology topology, ServerConnections connections, CommandRouter router, byte[] prefix) {
        this.connections = connections;
        this.topology = topology;
        this.router = router;
        this.prefix = prefix;
    }

    /** Starts again after a reconnect, since a cursor means nothing to another server. */
    void run() {
        RedisConnectionException failure =
                new RedisConnectionException("The connection to Redis kept being lost during clear");
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            long reconnects = connections.reconnects.sum();
            List<String> masters = masters();
            try {
                removeAll(masters);
                if (connections.reconnects.sum() == reconnects) {
                    return;
                }
            } catch (RedisConnectionException lost) {
                failure = lost;
            }
        }
        throw failure;
    }

    private List<String> masters() {
        try {
            topology.refresh(REFRESH_WAIT_NANOS);
        } catch (RedisCommandTimeoutException slowNode) {
            // The last known masters will do. One that has become a replica can still be scanned.
        }
        List<String> servers = topology.servers();
        if (servers.isEmpty()) {
            throw new RedisConnectionException("The cluster has no master with slots");
        }
        return servers;
    }

    private void removeAll(List<String> servers) {
        // Latin-1 gives each byte a character of its own, so a prefix need not be text.
        String values = new String(prefix, StandardCharsets.ISO_8859_1).replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*";
        removeMatching(servers, ClaimKeys.pattern(values), name -> {
            byte[] owner = ClaimKeys.ownerOf(name);
            return owner != null && Encoding.startsWith(owner, prefix);
        });
        removeMatching(servers, values, name -> Encoding.startsWith(name, prefix));
    }

    private void removeMatching(List<String> servers, String pattern, Predicate<byte[]> filter) {
        byte[] match = pattern.getBytes(StandardCharsets.ISO_8859_1);
        for (String server : servers) {
            String cursor = "0";
            do {
                byte[] from = ascii(cursor);
                List<Object> step = await(router.readFrom(
                        server,
                        pipeline -> pipeline.list(
                                CommandType.SCAN, from, ascii("MATCH"), match, ascii("COUNT"), ascii(KEYS_PER_STEP))));
                cursor = Pipeline.text(step.get(0));
                unlink(((List<?>) step.get(1))
                        .stream().map(byte[].class::cast).filter(filter).toList());
            } while (!cursor.equals("0"));
        }
    }

    /** One command for each key, as the keys of a cluster are in different slots. */
    private void unlink(List<byte[]> keys) {
        List<Request<Long>> requests = keys.stream()
                .map(key -> router.request(key, (pipeline, session) -> pipeline.number(CommandType.UNLINK, key)))
                .toList();
        router.sendAll(Kind.WRITE, requests);
        await(Futures.results(requests.stream().map(request -> request.result).toList()));
    }

    private <T> T await(CompletableFuture<T> reply) {
        return CallingThread.await(topology.resources().eventExecutorGroup(), thread -> reply);
    }
}
