package dev.lapse.redis.engine;

import io.lettuce.core.api.StatefulRedisConnection;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.internal.ThreadExecutorMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One of the two Lettuce connections of a {@link ServerConnection}, and whether its server answers on it. Thread-safe.
 */
final class Channel {
    private final StatefulRedisConnection<byte[], byte[]> connection;

    private final EventExecutor sender;

    /** Held while sending, so that no other command comes between ASKING or CLIENT CACHING and its command. */
    private final Object sendLock = new Object();

    private final AtomicBoolean probing = new AtomicBoolean();
    private volatile long probeSentNanos;
    private volatile boolean silent;

    Channel(StatefulRedisConnection<byte[], byte[]> connection) {
        this.connection = connection;
        sender = connection.getResources().eventExecutorGroup().next();
    }

    /**
     * Sends commands. If Lettuce refuses them, their futures fail. The connection's own event loop would write at once,
     * perhaps between two commands that another thread has queued for it, so no event loop sends them itself.
     */
    void send(Pipeline pipeline) {
        if (ThreadExecutorMap.currentExecutor() instanceof EventLoop && !sender.isShuttingDown()) {
            sender.execute(() -> dispatch(pipeline));
        } else {
            dispatch(pipeline);
        }
    }

    private void dispatch(Pipeline pipeline) {
        try {
            synchronized (sendLock) {
                connection.dispatch(pipeline.commands);
            }
        } catch (RuntimeException refused) {
            pipeline.commands.forEach(command -> command.completeExceptionally(refused));
        }
    }

    <T extends @Nullable Object> CompletableFuture<T> send(Function<Pipeline, CompletableFuture<T>> request) {
        Pipeline pipeline = new Pipeline();
        CompletableFuture<T> reply = request.apply(pipeline);
        send(pipeline);
        return reply;
    }

    /** Sends a probe, unless the last one is still unanswered. Returns false in that case. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback gets the outcome.
    <T> boolean tryProbe(
            Function<Pipeline, CompletableFuture<T>> probe, BiConsumer<@Nullable T, @Nullable Throwable> onDone) {
        if (!probing.compareAndSet(false, true)) {
            return false;
        }
        probeSentNanos = System.nanoTime();
        send(probe).whenComplete((reply, failure) -> {
            onDone.accept(reply, failure);
            boolean wasAnswered =
                    failure == null || !Failures.serverError(failure).isEmpty();
            if (wasAnswered) {
                silent = false;
            }
            probing.set(false);
        });
        return true;
    }

    long nanosSinceLastProbe() {
        return System.nanoTime() - probeSentNanos;
    }

    /** Notes that a reply is overdue. The channel counts as silent until a probe is answered. */
    void markSilent() {
        silent = true;
    }

    boolean isSilent() {
        return silent;
    }
}
