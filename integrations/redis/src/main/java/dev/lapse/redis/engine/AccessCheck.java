package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.protocol.CommandType;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Finds the commands that a cache needs and that the server's access rule lacks, by trying each harmlessly. Blocks. */
final class AccessCheck {
    /** A server that has paused writes does not answer them. They are then left unchecked. */
    private static final long WRITE_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final byte[] ONE = Pipeline.ascii(1);

    private final ServerConnection connection;

    /** A key that does not exist. If the rule does not cover it, the server still checks the command first. */
    private final byte[] key;

    private AccessCheck(ServerConnection connection, String prefix) {
        this.connection = connection;
        key = ClaimKeys.version2(Names.bytes(prefix + UUID.randomUUID()));
    }

    /** Throws if a command is missing, unless the rule allows no writes at all. */
    static void run(ServerConnection connection, String prefix, boolean isCluster, boolean clears) {
        AccessCheck check = new AccessCheck(connection, prefix);
        Set<CommandType> missing = check.missingReads(isCluster, prefix);
        try {
            missing.addAll(check.missingWrites(clears));
        } catch (RedisCommandTimeoutException writesArePaused) {
            // A missing command is then reported on first use.
        }
        if (!missing.isEmpty()) {
            throw new RedisCommandExecutionException(
                    "NOPERM the server, or the user's access rule, lacks commands that a near cache needs: " + missing);
        }
    }

    /** Uses the channel for writes, on which the server does not track the key. */
    private Set<CommandType> missingReads(boolean isCluster, String prefix) {
        Map<CommandType, CompletableFuture<?>> replies = new LinkedHashMap<>();
        Pipeline pipeline = new Pipeline();
        if (isCluster) {
            replies.put(CommandType.ASKING, pipeline.bytes(CommandType.ASKING));
        }
        replies.put(CommandType.GET, pipeline.bytes(CommandType.GET, key));
        replies.put(CommandType.PTTL, pipeline.number(CommandType.PTTL, key));
        connection.writes.send(pipeline);
        Set<CommandType> missing = refused(replies, connection.timeoutNanos());
        String error = requireNonNull(replies.get(CommandType.GET))
                .handle((reply, failure) -> failure == null ? "" : Failures.serverError(failure))
                .join();
        if (missing.isEmpty() && !prefix.isEmpty() && error.startsWith("NOPERM")) {
            throw new RedisCommandExecutionException(
                    "NOPERM the user's access rule does not cover the keys that start with " + Names.quote(prefix));
        }
        return missing;
    }

    private Set<CommandType> missingWrites(boolean canClear) {
        Map<CommandType, CompletableFuture<?>> replies = new LinkedHashMap<>();
        Pipeline pipeline = new Pipeline();
        replies.put(CommandType.SET, pipeline.bytes(CommandType.SET, key, ONE, Pipeline.ascii("XX")));
        replies.put(CommandType.DEL, pipeline.number(CommandType.DEL, key));
        replies.put(CommandType.SREM, pipeline.number(CommandType.SREM, key, ONE));
        replies.put(CommandType.PEXPIRE, pipeline.number(CommandType.PEXPIRE, key, ONE));
        connection.writes.send(pipeline);
        Set<CommandType> missing = refused(replies, WRITE_WAIT_NANOS);
        if (missing.size() == replies.size()) {
            return Set.of();
        }
        pipeline = new Pipeline();
        replies.put(CommandType.EVAL, pipeline.number(CommandType.EVAL, Pipeline.script("return 0", List.of())));
        if (!missing.contains(CommandType.SREM)) {
            replies.put(CommandType.SADD, pipeline.number(CommandType.SADD, key, ONE));
            replies.put(CommandType.SREM, pipeline.number(CommandType.SREM, key, ONE));
        }
        if (canClear) {
            replies.put(CommandType.UNLINK, pipeline.number(CommandType.UNLINK, key));
            replies.put(
                    CommandType.SCAN, pipeline.list(CommandType.SCAN, Pipeline.ascii(0), Pipeline.ascii("COUNT"), ONE));
        }
        connection.writes.send(pipeline);
        return refused(replies, WRITE_WAIT_NANOS);
    }

    /** Any other error, such as a redirection or a refused key, shows that the command itself is allowed. */
    private static Set<CommandType> refused(Map<CommandType, CompletableFuture<?>> replies, long nanos) {
        Set<CommandType> refused = new LinkedHashSet<>();
        replies.forEach((command, reply) -> {
            try {
                Failures.await(reply, nanos);
            } catch (RedisCommandExecutionException error) {
                if (Failures.serverError(error).matches("NOPERM .* to run .*|ERR unknown command.*")) {
                    refused.add(command);
                }
            }
        });
        return refused;
    }
}
