package dev.lapse.redis;

import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.netty.util.Timeout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Sends each request to the server that holds its key, follows redirections, and times the request out. Thread-safe,
 * and never blocks. Its futures complete on Lettuce's threads.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback completes a request's future.
final class CommandRouter {
    private static final int MAX_REDIRECTIONS = 5;

    /** A longer timeout is none. */
    private static final long MAX_TIMEOUT_NANOS = TimeUnit.DAYS.toNanos(365);

    private final Topology topology;
    private final ServerConnections connections;
    private final boolean failsFast;
    private final long fastTimeoutNanos;

    enum Kind {
        /** It is sent once more if the connection is lost. */
        READ,
        /** It is not sent again if the connection is lost, because it may already have taken effect. */
        WRITE,
        /** A write that a read makes for its load. Like a read, it has a short timeout in a cache that falls back. */
        WRITE_FOR_LOAD
    }

    /** Commands for one server, and their result. One thread at a time works on a request, but any may time it out. */
    static final class Request<T> {
        final CompletableFuture<T> result = new CompletableFuture<>();
        private final Supplier<String> server;
        private final BiFunction<Pipeline, TrackingSession, CompletableFuture<T>> commands;
        private int redirections;
        private boolean asking;
        private boolean wasResent;

        /** Reports that the request has timed out to what it is waiting for. */
        private volatile Runnable onTimeout = () -> {};

        private Request(Supplier<String> server, BiFunction<Pipeline, TrackingSession, CompletableFuture<T>> commands) {
            this.server = server;
            this.commands = commands;
        }
    }

    CommandRouter(Topology topology, ServerConnections connections, Options<?, ?> options) {
        this.topology = topology;
        this.connections = connections;
        failsFast = options.fallsBack;
        fastTimeoutNanos = failsFast
                ? 2 * Math.min(TimeUnit.NANOSECONDS.convert(options.heartbeat), MAX_TIMEOUT_NANOS)
                : Long.MAX_VALUE;
    }

    /** Returns the id of a key's server, or an empty string if it has none now. */
    String serverOf(byte[] key) {
        try {
            return topology.serverOf(key);
        } catch (RedisConnectionException none) {
            return "";
        }
    }

    /** Takes a function that adds the commands, and that is told the tracking session in which they are sent. */
    <T> Request<T> request(byte[] key, BiFunction<Pipeline, TrackingSession, CompletableFuture<T>> commands) {
        return new Request<>(() -> topology.serverOf(key), commands);
    }

    <T> CompletableFuture<T> send(Kind kind, byte[] key, Function<Pipeline, CompletableFuture<T>> commands) {
        Request<T> request = request(key, (pipeline, session) -> commands.apply(pipeline));
        sendAll(kind, List.of(request));
        return request.result;
    }

    <T> CompletableFuture<T> readFrom(String server, Function<Pipeline, CompletableFuture<T>> commands) {
        Request<T> request = new Request<>(() -> server, (pipeline, session) -> commands.apply(pipeline));
        sendAll(Kind.READ, List.of(request));
        return request.result;
    }

    /** Sends the requests for each server together. One timeout covers connecting, the replies and any redirections. */
    <T> void sendAll(Kind kind, List<Request<T>> requests) {
        route(kind, requests);
        long nanos = Math.min(connections.timeoutNanos(), kind == Kind.WRITE ? Long.MAX_VALUE : fastTimeoutNanos);
        if (nanos < MAX_TIMEOUT_NANOS) {
            try {
                Timeout timer = topology.resources()
                        .timer()
                        .newTimeout(due -> timeOut(requests, nanos), nanos, TimeUnit.NANOSECONDS);
                Futures.all(requests.stream().map(request -> request.result).toList())
                        .whenComplete((done, failure) -> timer.cancel());
            } catch (RuntimeException clientIsShutDown) {
                requests.forEach(request -> request.result.completeExceptionally(Failures.translate(clientIsShutDown)));
            }
        }
    }

    private static <T> void timeOut(List<Request<T>> requests, long nanos) {
        for (Request<T> request : requests) {
            if (!request.result.isDone()) {
                request.onTimeout.run();
                request.result.completeExceptionally(Failures.timedOut(nanos));
            }
        }
    }

    private <T> void route(Kind kind, List<Request<T>> requests) {
        Map<String, List<Request<T>>> byServer = new HashMap<>();
        for (Request<T> request : requests) {
            try {
                byServer.computeIfAbsent(request.server.get(), server -> new ArrayList<>())
                        .add(request);
            } catch (RuntimeException noServer) {
                request.result.completeExceptionally(noServer);
            }
        }
        byServer.forEach((server, group) -> sendTo(server, kind, group));
    }

    private <T> void sendTo(String server, Kind kind, List<Request<T>> requests) {
        try {
            ServerConnections.Attempt attempt = connections.attemptFor(server);
            ServerConnection open = attempt.connection();
            if (open != null) {
                sendOn(open, kind, requests);
                return;
            }
            if (failsFast && attempt.isDoubtful && !attempt.future.isDone()) {
                throw new RedisConnectionException("Redis is not available, and the cache is reconnecting");
            }
            requests.forEach(request -> request.onTimeout = () -> attempt.isDoubtful = true);
            attempt.future.whenComplete((connection, failure) -> {
                if (failure == null) {
                    sendOn(connection, kind, requests);
                } else {
                    requests.forEach(request -> request.result.completeExceptionally(Failures.translate(failure)));
                }
            });
        } catch (RuntimeException failure) {
            requests.forEach(request -> request.result.completeExceptionally(failure));
        }
    }

    private <T> void sendOn(ServerConnection connection, Kind kind, List<Request<T>> requests) {
        Channel channel = kind == Kind.READ ? connection.reads : connection.writes;
        if (failsFast && (channel.isSilent() || connection.reads.isSilent())) {
            requests.forEach(request ->
                    request.result.completeExceptionally(new RedisConnectionException("Redis is not answering")));
            return;
        }
        Runnable onTimeout = () -> connection.onTimeout(channel);
        Pipeline pipeline = new Pipeline();
        for (Request<T> request : requests) {
            // A request must not be sent after its caller has timed out.
            if (request.result.isDone()) {
                continue;
            }
            request.onTimeout = onTimeout;
            pipeline.asking = request.asking;
            // A redirected reply must not be kept: the new server may not own the slot yet, so its heartbeat would not
            // detect the slot moving away.
            TrackingSession session = request.redirections == 0 ? connection.session() : TrackingSession.NONE;
            request.commands.apply(pipeline, session).whenComplete((reply, failure) -> {
                if (failure == null) {
                    request.result.complete(reply);
                } else {
                    // Not on this thread, where Lettuce may hold a lock of the connection that it is closing.
                    retryLater(request, () -> retryOrFail(connection, kind, request, failure));
                }
            });
        }
        channel.send(pipeline);
    }

    private void retryLater(Request<?> request, Runnable retry) {
        Futures.start(() ->
                        CompletableFuture.runAsync(retry, topology.resources().eventExecutorGroup()))
                .exceptionally(failure -> {
                    request.result.completeExceptionally(
                            Failures.unwrap(failure) instanceof RedisException explained
                                    ? explained
                                    : Failures.translate(failure));
                    return null;
                });
    }

    private <T> void retryOrFail(ServerConnection connection, Kind kind, Request<T> request, Throwable failure) {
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
        boolean mayResend = (kind == Kind.READ && translated instanceof RedisConnectionException)
                || (error.contains("READONLY ") && connection.onReadOnly());
        if (mayResend && !request.wasResent) {
            request.wasResent = true;
            request.asking = false;
            route(kind, List.of(request));
        } else {
            request.result.completeExceptionally(translated);
        }
    }
}
