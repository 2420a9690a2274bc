package dev.lapse;

import static dev.lapse.Model.NEVER;

import dev.lapse.Model.Entry;
import dev.lapse.Model.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** The loads, refreshes and markers of a {@link Model}. */
@SuppressWarnings("FutureReturnValueIgnored") // Each load's result reports the outcome.
final class ModelLoads {
    static final long MINUTE = 60_000;

    /** Stands for all kinds of loader. The result is already complete unless the loader is asynchronous. */
    interface Loader extends Function<Set<Integer>, CompletableFuture<Map<Integer, Value>>> {}

    private static final class Load {
        int key;

        /** Null unless the load is a refresh. */
        Entry old;

        final CompletableFuture<Value> result = new CompletableFuture<>();

        /** A value that matches a filter is stale. */
        final List<Predicate<Value>> filters = new ArrayList<>();

        RemovalCause beatenBy;
        boolean wasDue;
        int runningAttempts;
        long waitMillis = MINUTE;
        long overdueAt;

        /** True if the cause with which a value that is not stored is notified depends on the cache's state. */
        boolean hasOpenCause;

        /** What the refreshes that came during this load share, and the loader that they will call. */
        CompletableFuture<Value> followUp;

        Supplier<Loader> followUpLoader;
    }

    /** A key that is known to be absent, or to fail. */
    private record Marker(long until, boolean fails) {}

    private record Refresh(List<Entry> due, Loader loader) {}

    long calls;
    long failedCalls;
    long cachedFailures;

    private final Model model;
    private final ModelOptions options;
    private final Map<Integer, Load> valid = new HashMap<>();
    private final Map<Integer, Marker> markers = new HashMap<>();
    private final Queue<Refresh> queuedRefreshes = new ArrayDeque<>();

    ModelLoads(Model model, ModelOptions options) {
        this.model = model;
        this.options = options;
    }

    List<Integer> loadingKeys() {
        return List.copyOf(valid.keySet());
    }

    /** Follows a write or removal of a key. */
    void invalidate(int key, RemovalCause cause) {
        markers.remove(key);
        Load load = valid.remove(key);
        if (load != null) {
            load.beatenBy = cause;
        }
    }

    void addFilter(Predicate<Value> filter) {
        for (Load load : valid.values()) {
            load.filters.add(filter);
            if (load.old != null) {
                load.old.refreshTimeIsPromised = false;
            }
        }
        markers.clear();
    }

    /** Tells whether a read of this key with a blocking loader would wait for an unfinished load. */
    boolean wouldWait(int key) {
        return model.peek(key) == null && valid.containsKey(key);
    }

    /** Tells whether a read would join a load, and might have to load again because of a removal by a filter. */
    boolean wouldJoinAFilteredLoad(int key) {
        return wouldWait(key) && !valid.get(key).filters.isEmpty();
    }

    boolean isOverdue(int key) {
        return valid.containsKey(key) && model.now() >= valid.get(key).overdueAt;
    }

    boolean hasOverlappingAttempts() {
        return valid.values().stream().anyMatch(load -> load.waitMillis > MINUTE);
    }

    boolean hasQueuedRefresh(int key) {
        return queuedRefreshes.stream().anyMatch(refresh -> refresh.due.contains(model.entry(key)));
    }

    /**
     * A read with a loader. Cached keys are used first, and then missing keys are stored, each in the order given.
     *
     * @param isAsync true if the loader returns a future, and so is called at once for a refresh too
     */
    Map<Integer, CompletableFuture<Value>> getAll(List<Integer> keys, Loader loader, boolean isAsync) {
        Map<Integer, CompletableFuture<Value>> results = new LinkedHashMap<>();
        List<Integer> missing = new ArrayList<>();
        List<Entry> due = new ArrayList<>();
        for (int key : new LinkedHashSet<>(keys)) {
            results.put(key, CompletableFuture.completedFuture(model.get(key)));
            Entry entry = model.entry(key);
            if (entry == null) {
                missing.add(key);
            } else if (model.now() >= entry.refreshTime) {
                entry.refreshTime = NEVER;
                entry.refreshWasStarted = true;
                if (valid.containsKey(key)) {
                    valid.get(key).wasDue = true;
                } else {
                    due.add(entry);
                }
            }
        }
        if (isAsync) {
            for (Load refresh : startRefreshes(due, loader)) {
                if (refresh.result.isDone() && !refresh.result.isCompletedExceptionally()) {
                    results.put(refresh.key, refresh.result);
                }
            }
        } else if (!due.isEmpty()) {
            queuedRefreshes.add(new Refresh(due, loader));
        }
        Map<Load, CompletableFuture<Value>> attempts = new LinkedHashMap<>();
        missing.forEach(key -> results.put(key, join(key, attempts)));
        callLoader(attempts, loader);
        return results;
    }

    /** As {@link #getAll}, for a read of one key. */
    CompletableFuture<Value> get(int key, Loader loader, boolean isAsync) {
        boolean isHit = model.peek(key) != null;
        CompletableFuture<Value> result = getAll(List.of(key), loader, isAsync).get(key);
        if (isHit && result.join() == null) {
            model.countHitAsMiss();
        }
        return result;
    }

    /** Returns what a caller gets for a missing key, and adds the caller's attempt if it is to make one. */
    private CompletableFuture<Value> join(int key, Map<Load, CompletableFuture<Value>> attempts) {
        Marker marker = markers.get(key);
        if (marker != null && model.now() < marker.until) {
            cachedFailures += marker.fails ? 1 : 0;
            return marker.fails
                    ? CompletableFuture.failedFuture(ScriptedSource.FAILURE)
                    : CompletableFuture.completedFuture(null);
        }
        Load load = valid.get(key);
        if (load == null) {
            load = claim(key);
        } else if (isOverdue(key)) {
            load.waitMillis *= 2;
            load.overdueAt = model.after(load.waitMillis);
        } else {
            return load.result;
        }
        CompletableFuture<Value> own = new CompletableFuture<>();
        forward(load.result, own);
        attempts.put(load, own);
        return own;
    }

    /** {@link LoadingCache#refresh}. The loader is the one that answers at the time of its call. */
    CompletableFuture<Value> refresh(int key, Supplier<Loader> loader) {
        Load running = valid.get(key);
        if (running == null) {
            return run(claim(key), loader.get());
        }
        if (running.followUp == null) {
            running.followUp = new CompletableFuture<>();
            running.followUpLoader = loader;
        }
        return running.followUp;
    }

    private void startFollowUp(Load ended) {
        // A write or removal has beaten the refreshes too, so their load claims nothing.
        Load load = ended.beatenBy == null ? claim(ended.key) : newLoad(ended.key);
        load.hasOpenCause = ended.beatenBy != null;
        forward(run(load, ended.followUpLoader.get()), ended.followUp);
    }

    private CompletableFuture<Value> run(Load load, Loader loader) {
        CompletableFuture<Value> own = new CompletableFuture<>();
        forward(load.result, own);
        callLoader(Map.of(load, own), loader);
        return own;
    }

    /**
     * Runs queued refreshes until one of them calls its loader, and returns false if none did. The order in which one
     * refresh stores several keys is not promised, so the model follows the order that the cache gave to its loader.
     */
    boolean runNextRefresh(List<Integer> keyOrder) {
        while (!queuedRefreshes.isEmpty()) {
            Refresh refresh = queuedRefreshes.remove();
            List<Entry> due = refresh.due.stream()
                    .filter(entry -> model.entry(entry.key) == entry)
                    .sorted(Comparator.comparing(entry -> keyOrder.indexOf(entry.key)))
                    .toList();
            if (!startRefreshes(due, refresh.loader).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    private Set<Load> startRefreshes(List<Entry> due, Loader loader) {
        Map<Load, CompletableFuture<Value>> attempts = new LinkedHashMap<>();
        due.forEach(entry -> attempts.put(claim(entry.key), new CompletableFuture<>()));
        attempts.keySet().forEach(load -> load.wasDue = true);
        callLoader(attempts, loader);
        return attempts.keySet();
    }

    private Load newLoad(int key) {
        Load load = new Load();
        load.key = key;
        load.old = model.entry(key);
        load.overdueAt = model.after(MINUTE);
        return load;
    }

    private Load claim(int key) {
        markers.remove(key);
        valid.put(key, newLoad(key));
        return valid.get(key);
    }

    /** Takes each load with the future of the caller that makes this attempt. */
    private void callLoader(Map<Load, CompletableFuture<Value>> attempts, Loader loader) {
        if (attempts.isEmpty()) {
            return;
        }
        Set<Integer> keys = new LinkedHashSet<>();
        for (Load load : attempts.keySet()) {
            keys.add(load.key);
            load.runningAttempts++;
        }
        loader.apply(keys).whenComplete((values, failure) -> {
            calls++;
            failedCalls += failure == null ? 0 : 1;
            attempts.forEach((load, own) -> {
                boolean wasDone = load.result.isDone();
                load.runningAttempts--;
                if (failure == null) {
                    finish(load, values.get(load.key));
                } else if (load.runningAttempts == 0) {
                    fail(load, failure);
                } else {
                    own.completeExceptionally(failure);
                }
                if (!wasDone && load.result.isDone() && load.followUp != null) {
                    startFollowUp(load);
                }
            });
        });
    }

    @SuppressWarnings("ReferenceEquality") // The listener hears nothing of an instance that is still cached.
    private void finish(Load load, Value value) {
        boolean matches = load.filters.stream().anyMatch(filter -> value == null || filter.test(value));
        if (valid.remove(load.key, load) && !matches) {
            model.storeLoaded(load.key, value, load.old);
            load.hasOpenCause = true;
            // A cache with a maximum of zero stores nothing, not even an absence.
            if (model.unlessExpired(value) == null && options.absentTtl() != NEVER && model.maximum() > 0) {
                markers.put(load.key, new Marker(model.after(options.absentTtl()), false));
            }
        } else if (value != null && value != model.peek(load.key) && (load.old == null || value != load.old.value)) {
            if (!load.hasOpenCause) {
                model.notifyOf(load.key, value, load.beatenBy == null ? RemovalCause.REMOVED : load.beatenBy);
            } else if (options.listener()) {
                model.notifications.add(new Model.Notification(load.key, value, null));
            }
        }
        load.result.complete(model.unlessExpired(value));
    }

    /** The delays are those of the implementation note on {@link CacheBuilder#refreshAfter}. */
    private void fail(Load load, Throwable failure) {
        Entry old = load.old;
        boolean wasValid = valid.remove(load.key, load);
        if (wasValid && load.wasDue) {
            old.retryDelay = old.retryDelay == 0
                    ? Math.max(1, Math.min(1000, (old.endOfLife - model.now()) / 16))
                    : Math.min(2 * old.retryDelay, 300_000);
            old.refreshTime = model.after(old.retryDelay);
        }
        if (wasValid && old == null && load.filters.isEmpty() && options.failureTtl() != NEVER) {
            markers.put(load.key, new Marker(model.after(options.failureTtl()), true));
        }
        load.result.completeExceptionally(failure);
    }

    private static void forward(CompletableFuture<Value> from, CompletableFuture<Value> to) {
        from.handle((value, failure) -> failure == null ? to.complete(value) : to.completeExceptionally(failure));
    }
}
