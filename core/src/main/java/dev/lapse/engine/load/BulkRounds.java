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
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link ReadThrough#getAll}. For one thread.
 *
 * <p>It works in rounds: read the keys that have no answer yet, and call the loader once for those that are missing. A
 * value that has expired by the end of a round needs another. Where entries expire faster than the loader answers, that
 * could go on for ever. So the third round also loads the keys that are about to expire, and the fourth and last loads
 * every key that could. Those loads are <i>private</i>: they claim no key, so they are neither shared nor stored.
 */
final class BulkReadThrough<K, V> {
    private static final int LOOK_AHEAD_ROUND = 3;
    private static final int LAST_ROUND = 4;

    /** The third round expects to take at most this many times as long as the second. */
    private static final int LOOK_AHEAD_FACTOR = 4;

    private final Store<K, V> store;
    private final Loads<K, V> loads;
    private final @Nullable Refresher<K, V> refresher;
    private final Source<K, V> source;

    private final Set<K> wanted = new LinkedHashSet<>();

    /** A key's hit, while it is live, takes precedence over what has been loaded for the key. */
    private final Map<K, Snapshot<K, V>> hits = new HashMap<>();

    private final Map<K, LoadResult<V>> loaded = new HashMap<>();

    /** The refreshes that this round is to wait for. */
    private final List<LoadRequest<K, V>> awaited = new ArrayList<>();

    BulkReadThrough(Loads<K, V> loads, @Nullable Refresher<K, V> refresher, Source<K, V> source) {
        this.loads = loads;
        this.store = loads.store;
        this.refresher = refresher;
        this.source = source;
    }

    Map<K, V> getAll(Iterable<? extends K> keys) {
        wanted.addAll(Keys.copyOf(keys));
        long now = Time.UNREAD;
        long lastRoundMillis = 0;
        for (int round = 1; !unanswered().isEmpty(); round++) {
            if (round == LAST_ROUND) {
                loaded.values().removeIf(notStored -> notStored.value() != null);
                List<K> all = unanswered();
                all.addAll(expiringBy(Deadlines.NEVER - 1));
                load(List.of(), all);
            } else {
                List<K> missing = read(round == 1);
                long readAt = awaited.isEmpty() ? 0 : System.nanoTime();
                boolean looksAhead = round == LOOK_AHEAD_ROUND && !missing.isEmpty();
                load(
                        missing,
                        looksAhead ? expiringBy(Deadlines.after(now, LOOK_AHEAD_FACTOR * lastRoundMillis)) : List.of());
                awaitRefreshes(readAt);
            }
            long end = store.now();
            hits.values().removeIf(hit -> expireIfDue(hit, end));
            lastRoundMillis = round == 1 ? 0 : Math.min(end - now, Integer.MAX_VALUE);
            now = end;
        }
        return answers(now);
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

    /** A loaded value that was stored counts as a hit, as it too may expire before the call ends. */
    private void takeResult(K key, LoadResult<V> result) {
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
                List<LoadRequest<K, V>> refreshes = refresher.startDue(group, source);
                if (refresher.waits() && isFirstRound) {
                    awaited.addAll(refreshes);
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
    private void awaitRefreshes(long startNanos) {
        if (awaited.isEmpty()) {
            return;
        }
        requireNonNull(refresher).await(awaited, startNanos);
        for (LoadRequest<K, V> refresh : awaited) {
            LoadResult<V> result = refresher.resultIfSucceeded(refresh);
            Snapshot<K, V> current = store.reader.snapshot(refresh.key, Reader.Mode.PEEK);
            hits.remove(refresh.key);
            if (current != null) {
                hits.put(refresh.key, current);
            } else if (result != null) {
                loaded.put(refresh.key, result);
            }
        }
        awaited.clear();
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

    private void load(List<K> missing, List<K> privateKeys) {
        if (source.isBulk()) {
            loadTogether(missing, privateKeys);
        } else {
            missing.forEach(key -> loadTogether(List.of(key), List.of()));
            privateKeys.forEach(key -> loadTogether(List.of(), List.of(key)));
        }
    }

    /**
     * Runs this call's own attempts before it waits for any other, so that overlapping calls cannot wait for each
     * other.
     */
    private void loadTogether(List<K> missing, List<K> privateKeys) {
        // Sized in advance, so that a request that has claimed its key cannot fail to be listed.
        List<LoadRequest<K, V>> attempts = new ArrayList<>(missing.size() + privateKeys.size());
        List<LoadRequest<K, V>> joined = new ArrayList<>();
        try {
            for (K key : missing) {
                LoadRequest<K, V> request = new LoadRequest<>(store, key, null);
                if (request.tryBegin()) {
                    (request.isAttempt ? attempts : joined).add(request);
                }
            }
            privateKeys.forEach(key -> attempts.add(new LoadRequest<>(store, key, null)));
            if (!attempts.isEmpty()) {
                new LoaderCall<>(loads, source, attempts).runHere();
            }
        } catch (Throwable error) {
            LoadRequest.abandonAll(attempts, error);
            throw error;
        }
        attempts.forEach(request -> takeResult(request.key, request.ownResult()));
        List<K> alone = new ArrayList<>();
        for (LoadRequest<K, V> request : joined) {
            LoadResult<V> result = loads.await(request);
            if (request.isAttempt) {
                alone.add(request.key);
            } else if (result != null) {
                takeResult(request.key, result);
            }
        }
        if (!alone.isEmpty()) {
            loadTogether(List.of(), alone);
        }
    }

    private Map<K, V> answers(long now) {
        Map<K, V> found = new LinkedHashMap<>();
        for (K key : wanted) {
            Snapshot<K, V> hit = hits.get(key);
            V value =
                    hit != null ? hit.value() : requireNonNull(loaded.get(key)).valueAt(now, store.time);
            if (value != null) {
                found.put(key, value);
            }
        }
        return Collections.unmodifiableMap(found);
    }
}
