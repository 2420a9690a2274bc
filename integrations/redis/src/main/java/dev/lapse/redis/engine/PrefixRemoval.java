package dev.lapse.redis.engine;

import static dev.lapse.redis.engine.Pipeline.ascii;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.lapse.redis.engine.CommandRouter.Kind;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;

/**
 * One removal of the keys that have a prefix, in steps that are short for the server. It never blocks.
 *
 * <p>One scan removes the claims, and a second scan the values. A load that began earlier has then either lost its
 * claim or stored its value before the second scan. A single scan could pass a key before its load stored it, and come
 * to the claim afterwards.
 */
final class PrefixRemoval {
    private static final int KEYS_PER_STEP = 2000;

    private static final int MAX_ATTEMPTS = 3;

    /** A refresh of a cluster's topology waits for every node, even for a frozen replica. */
    private static final long REFRESH_WAIT_SECONDS = 1;

    private final CommandRouter router;
    private final String prefix;
    private final LongAdder removed = new LongAdder();

    private PrefixRemoval(CommandRouter router, String prefix) {
        this.router = router;
        this.prefix = prefix;
    }

    /** Returns how many keys were removed. */
    static CompletableFuture<Long> run(CommandRouter router, String prefix) {
        PrefixRemoval removal = new PrefixRemoval(router, prefix);
        return removal.attempt(1).thenApply(done -> removal.removed.sum());
    }

    /** If the refresh fails, the last known masters will do. One that has become a replica can still be scanned. */
    private CompletableFuture<Boolean> attempt(int number) {
        return Futures.settled(router.topology.refresh().orTimeout(REFRESH_WAIT_SECONDS, TimeUnit.SECONDS))
                .thenCompose(refreshed -> {
                    long reconnects = router.connections.reconnects.sum();
                    List<String> servers = router.topology.servers();
                    CompletableFuture<Boolean> scans = removeFrom(servers);
                    // A cursor means nothing to another server, so a reconnect or a failover starts the scans again.
                    return Futures.settled(scans).thenCompose(done -> {
                        if (router.connections.reconnects.sum() == reconnects
                                && Set.copyOf(router.topology.servers()).equals(Set.copyOf(servers))) {
                            return scans;
                        }
                        return number < MAX_ATTEMPTS
                                ? attempt(number + 1)
                                : failedFuture(new RedisConnectionException(
                                        "The connection to Redis kept being lost during clear"));
                    });
                });
    }

    private CompletableFuture<Boolean> removeFrom(List<String> servers) {
        if (servers.isEmpty()) {
            return failedFuture(new RedisConnectionException("The cluster has no master with slots"));
        }
        String values = prefix.replaceAll("[*?\\[\\]\\\\]", "\\\\$0") + "*";
        return scan(servers, ClaimKeys.pattern(values), this::removeClaims)
                .thenCompose(done -> scan(servers, values, this::unlink))
                .thenApply(done -> true);
    }

    private CompletableFuture<?> scan(
            List<String> servers, String pattern, Function<List<byte[]>, CompletableFuture<?>> remove) {
        return Futures.all(servers.stream()
                .map(server -> step(server, ascii(0), Names.bytes(pattern), remove))
                .toList());
    }

    /** Each step starts the next on one of the client's threads, so the stack does not grow with their number. */
    private CompletableFuture<Boolean> step(
            String server, byte[] cursor, byte[] pattern, Function<List<byte[]>, CompletableFuture<?>> remove) {
        return router.readFrom(
                        server,
                        pipeline -> pipeline.list(
                                CommandType.SCAN,
                                cursor,
                                ascii("MATCH"),
                                pattern,
                                ascii("COUNT"),
                                ascii(KEYS_PER_STEP)))
                .thenCompose(reply -> {
                    String next = Pipeline.text(reply.get(0));
                    return remove.apply(((List<?>) reply.get(1))
                                    .stream().map(byte[].class::cast).toList())
                            .thenComposeAsync(
                                    done -> next.equals("0")
                                            ? completedFuture(true)
                                            : step(server, ascii(next), pattern, remove),
                                    router.topology.resources().eventExecutorGroup());
                });
    }

    /** A set whose hash tag comes first may be outside the access rule. The set of version 2 then does its work. */
    private CompletableFuture<?> removeClaims(List<byte[]> names) {
        List<byte[]> taggedFirst = names.stream()
                .filter(name -> ClaimKeys.isTaggedFirst(name, prefix))
                .toList();
        return CompletableFuture.allOf(
                unlink(names.stream()
                        .filter(name -> Names.of(name).startsWith(prefix))
                        .toList()),
                unlink(taggedFirst)
                        .exceptionallyCompose(failure ->
                                Failures.isError(failure, "NOPERM") ? completedFuture(null) : failedFuture(failure)));
    }

    private CompletableFuture<?> unlink(List<byte[]> keys) {
        return Futures.all(router.sendEach(
                Kind.WRITE,
                keys,
                (pipeline, key) -> pipeline.number(CommandType.UNLINK, key)
                        .thenAccept(count -> removed.add(ClaimKeys.mayHoldClaims(key) ? 0 : count))));
    }
}
