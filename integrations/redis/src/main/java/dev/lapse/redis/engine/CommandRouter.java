package dev.lapse.redis.engine;

import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.netty.util.Timeout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends each request of one cache to the server that holds its key, follows redirections, waits for a lost connection to
 * be replaced, and times the request out. Thread-safe, and never blocks. Its futures complete on Lettuce's threads.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes a request's future.
final class CommandRouter {
    private static final int MAX_REDIRECTIONS = 5;

    /** A longer timeout is none. */
    private static final long MAX_TIMEOUT_NANOS = TimeUnit.DAYS.toNanos(365);

    final SharedClient client;
    final Topology topology;
    final ServerConnections connections;
    private final SharedClient.Membership member;
    private final boolean failsFast;
    private final long fastTimeoutNanos;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** A request is sent once more if the connection is lost before its reply, unless its kind says otherwise. */
    enum Kind {
        READ,
        /** A read for a local copy, which is sent once the server has been asked to track the cache's keys. */
        TRACKED_READ,
        WRITE,
        /** It is not sent again, because it may have taken effect, and would then overwrite a newer value. */
        WRITE_ONCE
    }

    /** Commands for one server, and their result. One thread at a time works on a request, but any may time it out. */
    static final class Request<T extends @Nullable Object> {
        private final CompletableFuture<T> result = new CompletableFuture<>();
        private final Supplier<String> server;
        private final BiFunction<Pipeline, TrackingSession, CompletableFuture<T>> commands;
        private int redirections;
        private boolean asking;
        private boolean wasResent;

        /** Reports that the request has timed out to what it is waiting for. */
        private volatile Runnable onTimeout = () -> {};

        /** Why its server could not be reached the last time. */
        private volatile @Nullable Throwable obstacle;

        private Request(Supplier<String> server, BiFunction<Pipeline, TrackingSession, CompletableFuture<T>> commands) {
            this.server = server;
            this.commands = commands;
        }
    }

    CommandRouter(SharedClient.Membership member, Options<?, ?> options) {
        this.member = member;
        client = member.client();
        topology = client.topology;
        connections = client.connections;
        failsFast = options.fallsBack;
        fastTimeoutNanos = failsFast
                ? 2 * Math.min(TimeUnit.NANOSECONDS.convert(options.heartbeat), MAX_TIMEOUT_NANOS)
                : Long.MAX_VALUE;
    }

    /** Tells whether servers track this cache's keys one by one, rather than by their prefix. */
    boolean tracksKeys() {
        return member.group().tracksKeys;
    }

    /** Returns false if the cache keeps no copies, or its server has refused to track. */
    boolean mayBeTracked() {
        return member.tracked() != null && !member.group().isRefused();
    }

    /** Returns the id of a key's server, or an empty string if it has none now. */
    String serverOf(byte[] key) {
        try {
            return topology.serverOf(key);
        } catch (RedisConnectionException none) {
            return "";
        }
    }

    /** Takes a function that adds the commands, and that is told the session in which the server tracks the key. */
    <T extends @Nullable Object> Request<T> request(
            byte[] key, BiFunction<Pipeline, TrackingSession, CompletableFuture<T>> commands) {
        return new Request<>(() -> topology.serverOf(key), commands);
    }

    <T extends @Nullable Object> CompletableFuture<T> send(
            Kind kind, byte[] key, Function<Pipeline, CompletableFuture<T>> commands) {
        return this.<T>sendEach(kind, List.of(key), (pipeline, same) -> commands.apply(pipeline))
                .get(0);
    }

    /** Sends a request of its own for each key, as the keys of a cluster are in different slots. */
    <T extends @Nullable Object> List<CompletableFuture<T>> sendEach(
            Kind kind, List<byte[]> keys, BiFunction<Pipeline, byte[], CompletableFuture<T>> commands) {
        return sendAll(
                kind,
                keys.stream()
                        .map(key -> this.<T>request(key, (pipeline, session) -> commands.apply(pipeline, key)))
                        .toList());
    }

    /** Fails without waiting for the server if that no longer holds keys. */
    <T> CompletableFuture<T> readFrom(String server, Function<Pipeline, CompletableFuture<T>> commands) {
        Supplier<String> ifMaster = () -> {
            if (!topology.servers().contains(server)) {
                throw new RedisException("The node " + server + " is no longer a master");
            }
            return server;
        };
        return sendAll(Kind.READ, List.of(new Request<T>(ifMaster, (pipeline, session) -> commands.apply(pipeline))))
                .get(0);
    }

    /** Sends the requests for each server together. One timeout covers connecting, the replies and any redirections. */
    <T extends @Nullable Object> List<CompletableFuture<T>> sendAll(Kind kind, List<Request<T>> requests) {
        List<CompletableFuture<T>> results =
                requests.stream().map(request -> request.result).toList();
        topology.firstRefresh().thenRun(() -> route(kind, requests));
        long nanos = Math.min(connections.timeoutNanos(), fastTimeoutNanos);
        if (nanos < MAX_TIMEOUT_NANOS) {
            try {
                Timeout timer = topology.resources()
                        .timer()
                        .newTimeout(due -> timeOut(requests, nanos), nanos, TimeUnit.NANOSECONDS);
                Futures.all(results).whenComplete((done, failure) -> timer.cancel());
            } catch (RuntimeException clientIsShutDown) {
                fail(requests, Failures.translate(clientIsShutDown));
            }
        }
        return results;
    }

    private static <T extends @Nullable Object> void timeOut(List<Request<T>> requests, long nanos) {
        for (Request<T> request : requests) {
            if (!request.result.isDone()) {
                request.onTimeout.run();
                request.result.completeExceptionally(Failures.timedOut(nanos, request.obstacle));
            }
        }
    }

    private static <T extends @Nullable Object> void fail(List<Request<T>> requests, RuntimeException failure) {
        requests.forEach(request -> request.result.completeExceptionally(failure));
    }

    private <T extends @Nullable Object> void route(Kind kind, List<Request<T>> requests) {
        Map<String, List<Request<T>>> byServer = new HashMap<>();
        for (Request<T> request : requests) {
            try {
                checkOpen();
                if (!request.result.isDone()) {
                    byServer.computeIfAbsent(request.server.get(), server -> new ArrayList<>())
                            .add(request);
                }
            } catch (RedisConnectionException noServer) {
                waitOrFail(kind, List.of(request), noServer);
            } catch (RuntimeException failure) {
                request.result.completeExceptionally(failure);
            }
        }
        byServer.forEach((server, group) -> sendTo(server, kind, group));
    }

    private <T extends @Nullable Object> void sendTo(String server, Kind kind, List<Request<T>> requests) {
        try {
            ServerConnections.Attempt attempt = connections.attemptFor(server, member.group());
            if (failsFast && attempt.isDoubtful && !attempt.future.isDone()) {
                throw new RedisConnectionException("Redis is not available, and the cache is reconnecting");
            }
            requests.forEach(request -> request.onTimeout = () -> attempt.isDoubtful = true);
            attempt.future.whenComplete((connection, failure) -> {
                if (failure == null) {
                    sendOn(connection, kind, requests);
                } else {
                    waitOrFail(kind, requests, failure);
                }
            });
        } catch (RuntimeException failure) {
            fail(requests, failure);
        }
    }

    /** Takes requests whose server could not be reached, and tries again if Lettuce's own commands would wait. */
    private <T extends @Nullable Object> void waitOrFail(Kind kind, List<Request<T>> requests, Throwable failure) {
        if (failsFast || !client.waitsForReconnect() || Failures.isMisconfiguration(failure)) {
            fail(requests, Failures.translate(failure));
            return;
        }
        for (Request<T> request : requests) {
            request.obstacle = failure;
            request.asking = false;
        }
        later(requests, ServerConnections.NANOS_BETWEEN_ATTEMPTS, () -> route(kind, requests));
    }

    private <T extends @Nullable Object> void sendOn(
            ServerConnection connection, Kind kind, List<Request<T>> requests) {
        Channel channel = kind == Kind.READ || kind == Kind.TRACKED_READ ? connection.reads : connection.writes;
        if (failsFast && (channel.isSilent() || connection.reads.isSilent())) {
            fail(requests, new RedisConnectionException("Redis is not answering"));
            return;
        }
        Runnable onTimeout = () -> connection.onTimeout(channel);
        requests.forEach(request -> request.onTimeout = onTimeout);
        String prefix = member.tracked();
        if (kind == Kind.TRACKED_READ && prefix != null) {
            connection
                    .track(prefix)
                    .thenAccept(isTracked -> channel.send(collect(connection, kind, requests, isTracked)));
        } else {
            channel.send(collect(connection, kind, requests, false));
        }
    }

    private <T extends @Nullable Object> Pipeline collect(
            ServerConnection connection, Kind kind, List<Request<T>> requests, boolean isTracked) {
        Pipeline pipeline = new Pipeline();
        for (Request<T> request : requests) {
            // A request must not be sent after its caller has timed out.
            if (request.result.isDone()) {
                continue;
            }
            pipeline.asking = request.asking;
            // A redirected reply must not be kept: the new server may not own the slot yet, so its heartbeat would not
            // detect the slot moving away.
            TrackingSession session =
                    isTracked && request.redirections == 0 ? connection.session() : TrackingSession.NONE;
            request.commands.apply(pipeline, session).whenComplete((reply, failure) -> {
                if (failure == null) {
                    request.result.complete(reply);
                } else {
                    // Not on this thread, where Lettuce may hold a lock of the connection that it is closing.
                    later(List.of(request), 0, () -> retryOrFail(connection, kind, request, failure));
                }
            });
        }
        return pipeline;
    }

    private <T extends @Nullable Object> void later(List<Request<T>> requests, long nanos, Runnable step) {
        Runnable guarded = () -> {
            try {
                step.run();
            } catch (RuntimeException failure) {
                fail(requests, failure);
            }
        };
        try {
            topology.resources().eventExecutorGroup().schedule(guarded, nanos, TimeUnit.NANOSECONDS);
        } catch (RejectedExecutionException clientIsShutDown) {
            fail(requests, Failures.translate(clientIsShutDown));
        }
    }

    private <T extends @Nullable Object> void retryOrFail(
            ServerConnection connection, Kind kind, Request<T> request, Throwable failure) {
        String error = Failures.serverError(failure);
        String next = topology.redirection(error, connection.server);
        if (next != null && request.redirections++ < MAX_REDIRECTIONS) {
            request.asking = error.startsWith("ASK");
            sendTo(next, kind, List.of(request));
            return;
        }
        RuntimeException translated = Failures.translate(failure);
        if (translated instanceof RedisCommandTimeoutException) {
            request.onTimeout.run();
        }
        boolean mayResend = (kind != Kind.WRITE_ONCE && translated instanceof RedisConnectionException)
                || (error.startsWith("READONLY ") && connection.onReadOnly());
        if (mayResend && !request.wasResent) {
            request.wasResent = true;
            request.asking = false;
            route(kind, List.of(request));
        } else {
            request.result.completeExceptionally(translated);
        }
    }

    boolean isOpen() {
        return !closed.get();
    }

    void checkOpen() {
        if (closed.get()) {
            throw closedException();
        }
    }

    static IllegalStateException closedException() {
        return new IllegalStateException("the near cache is closed");
    }

    /** Refuses further requests. Returns false if that had been done already. */
    boolean close() {
        return closed.compareAndSet(false, true);
    }
}
