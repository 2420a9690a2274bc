package dev.lapse;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A call on a thread of its own. */
public final class Call<T> {
    public final Thread thread;
    private final FutureTask<T> task;

    public Call(Callable<T> call) {
        task = new FutureTask<>(call);
        thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    /** Starts a call and returns once it is parked, in a loader or waiting for a load. */
    public static <T> Call<T> blocked(Callable<T> call) {
        Call<T> started = new Call<>(call);
        CacheFixture.soon().until(() -> started.thread.getState().name().endsWith("WAITING"));
        return started;
    }

    /** Waits as a well-behaved loader does: an interrupt becomes a failure, and the flag is set again. */
    public static <T> T await(Future<T> answer) {
        try {
            return answer.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted", e);
        } catch (ExecutionException e) {
            throw (RuntimeException) e.getCause();
        }
    }

    public T result() throws Exception {
        return task.get(30, TimeUnit.SECONDS);
    }

    public Throwable failure() {
        return catchThrowableOfType(ExecutionException.class, this::result).getCause();
    }
}
