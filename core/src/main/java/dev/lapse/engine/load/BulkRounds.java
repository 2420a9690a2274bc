package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Keys;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one read of many keys has found, and what it must load next. A {@link BlockingBulkRead} or an {@link
 * AsyncBulkRead} does the loading and waiting. For one thread at a time.
 *
 * <p>It works in rounds: read the keys that have no answer yet, and call the loader once for those that are missing. A
 * value that has expired by the end of a round needs another. Where entries expire faster than the loader answers, that
 * could go on for ever. So the third round also loads the keys that are about to expire, and the fourth and last loads
 * every key that could. Those loads are <i>private</i>: they claim no key, so they are neither shared nor stored.
 */
final class BulkRounds<K, V> {
    private static final int LOOK_AHEAD_ROUND = 3;
    private static final int LAST_ROUND = 4;

    /** The third round expects to take at most this many times as long as the second. */
    private static final int LOOK_AHEAD_FACTOR = 4;

    private final Store<K, V> store;
    private final @Nullable Refresher<K, V> refresher;
    private final Source<K, V> source;

    private final Set<K> wanted = new LinkedHashSet<>();

    /** A key's hit, while it is live, takes precedence over what has been loaded for the key. */
    private final Map<K, Snapshot<K, V>> hits = new HashMap<>();

    private final Map<K, LoadResult<V>> loaded = new HashMap<>();

    /** The refreshes that this round is to wait for, and when it began to. */
    final List<LoadRequest<K, V>> refreshes = new ArrayList<>();

    long refreshesStartNanos;

    private int round;
    private long lastRoundEnd = Time.UNREAD;
    private long lastRoundMillis;

    /** The keys for one call to the loader. */
    record Batch<K>(List<K> missing, List<K> privateKeys) {}

    BulkRounds(
            Loads<K, V> loads, @Nullable Refresher<K, V> refresher, Source<K, V> source, Iterable<? extends K> keys) {
        this.store = loads.store;
        this.refresher = refresher;
        this.source = source;
        wanted.addAll(Keys.copyOf(keys));
    }

    boolean isComplete() {
        return unanswered().isEmpty();
    }

    /** Reads the keys that have no answer, starts the refreshes that are due, and returns what is to be loaded. */
    List<Batch<K>> beginRound() {
        if (++round == LAST_ROUND) {
            loaded.values().removeIf(notStored -> notStored.value() != null);
            List<K> all = unanswered();
            all.addAll(expiringBy(Deadlines.NEVER - 1));
            return batches(List.of(), all);
        }
        List<K> missing = read(round == 1);
        refreshesStartNanos = refreshes.isEmpty() ? 0 : System.nanoTime();
        boolean looksAhead = round == LOOK_AHEAD_ROUND && !missing.isEmpty();
        long expectedEnd = Deadlines.after(lastRoundEnd, LOOK_AHEAD_FACTOR * lastRoundMillis);
        return batches(missing, looksAhead ? expiringBy(expectedEnd) : List.of());
    }

    private List<Batch<K>> batches(List<K> missing, List<K> privateKeys) {
        if (source.isBulk()) {
            return List.of(new Batch<>(missing, privateKeys));
        }
        List<Batch<K>> batches = new ArrayList<>();
        missing.forEach(key -> batches.add(new Batch<>(List.of(key), List.of())));
        privateKeys.forEach(key -> batches.add(new Batch<>(List.of(), List.of(key))));
        return batches;
    }

    /**
     * Claims or joins the load of each key of a batch, and has the attempts among them started. Returns the requests,
     * with the attempts first.
     */
    List<LoadRequest<K, V>> start(Batch<K> batch, Consumer<List<LoadRequest<K, V>>> callLoader) {
        // Sized in advance, so that a request that has claimed its key cannot fail to be listed.
        List<LoadRequest<K, V>> attempts = new ArrayList<>(batch.missing.size() + batch.privateKeys.size());
        List<LoadRequest<K, V>> joined = new ArrayList<>();
        try {
            for (K key : batch.missing) {
                LoadRequest<K, V> request = new LoadRequest<>(store, key, null);
                if (request.tryBegin()) {
                    (request.isAttempt ? attempts : joined).add(request);
                }
            }
            batch.privateKeys.forEach(key -> attempts.add(new LoadRequest<>(store, key, null)));
            joined.addAll(0, attempts);
            if (!attempts.isEmpty()) {
                callLoader.accept(attempts);
            }
            return joined;
        } catch (Throwable error) {
            LoadRequest.abandonAll(attempts, error);
            throw error;
        }
    }

    /** Follows the round's loads, and the wait for its {@link #refreshes}. */
    void endRound() {
        takeRefreshes();
        long end = store.now();
        hits.values().removeIf(hit -> expireIfDue(hit, end));
        lastRoundMillis = round == 1 ? 0 : Math.min(end - lastRoundEnd, Integer.MAX_VALUE);
        lastRoundEnd = end;
    }

    private List<K> unanswered() {
        List<K> keys = new ArrayList<>();
        for (K key : wanted) {
            if (!hits.containsKey(key) && !loaded.containsKey(key)) {
                keys.add(key);
            }
        }
        return keys;
    }

    /**
     * Takes a load's result, or throws its failure. With no result, the key is left to the next round. A value that was
     * stored counts as a hit, as it too may expire before the call ends.
     */
    void takeResult(K key, @Nullable LoadResult<V> result) {
        if (result == null) {
            return;
        }
        Snapshot<K, V> stored = result.orThrow().value() == null ? null : store.reader.snapshot(key, Reader.Mode.PEEK);
        if (stored != null && stored.value() == result.value()) {
            hits.put(key, stored);
        } else {
            loaded.put(key, result);
        }
    }

    /** Returns the keys that are missing. */
    private List<K> read(boolean isFirstRound) {
        List<K> missing = new ArrayList<>();
        for (K key : unanswered()) {
            Snapshot<K, V> hit = store.reader.snapshot(key, Reader.Mode.USE);
            if (isFirstRound) {
                store.recordRead(key, hit);
            }
            if (hit == null) {
                missing.add(key);
            } else {
                hits.put(key, hit);
            }
        }
        if (refresher != null) {
            for (List<Snapshot<K, V>> group : groups(new ArrayList<>(hits.values()))) {
                for (LoadRequest<K, V> refresh : refresher.startDue(group, source)) {
                    if ((refresher.waits() && isFirstRound) || refresh.hasEndedOnThisThread()) {
                        refreshes.add(refresh);
                    }
                }
            }
        }
        return missing;
    }

    /** Splits items into those that one call to the loader takes. */
    private <T> List<List<T>> groups(List<T> items) {
        return source.isBulk() ? List.of(items) : items.stream().map(List::of).toList();
    }

    /** Replaces the hits whose refreshes this round has waited for. A key that is left with no answer is read again. */
    private void takeRefreshes() {
        for (LoadRequest<K, V> refresh : refreshes) {
            LoadResult<V> result = requireNonNull(refresher).resultIfSucceeded(refresh);
            Snapshot<K, V> current = store.reader.snapshot(refresh.key, Reader.Mode.PEEK);
            hits.remove(refresh.key);
            if (current != null) {
                hits.put(refresh.key, current);
            } else if (result != null) {
                loaded.put(refresh.key, result);
            }
        }
        refreshes.clear();
    }

    private List<K> expiringBy(long time) {
        return wanted.stream()
                .filter(key -> hits.containsKey(key)
                        && Deadlines.isExpired(requireNonNull(hits.get(key)).deadline(), time))
                .toList();
    }

    /** Also removes the entry. Otherwise the next round could find it live by a coarse clock that is behind. */
    private boolean expireIfDue(Snapshot<K, V> hit, long now) {
        boolean due = Deadlines.isExpired(hit.deadline(), now);
        if (due) {
            store.reader.expire(hit, now);
        }
        return due;
    }

    Map<K, V> answers() {
        Map<K, V> found = new LinkedHashMap<>();
        for (K key : wanted) {
            Snapshot<K, V> hit = hits.get(key);
            V value =
                    hit != null ? hit.value() : requireNonNull(loaded.get(key)).valueAt(lastRoundEnd, store.time);
            if (value != null) {
                found.put(key, value);
            }
        }
        return Collections.unmodifiableMap(found);
    }
}
