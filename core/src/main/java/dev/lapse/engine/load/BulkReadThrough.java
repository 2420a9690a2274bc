package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Stats;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@link ReadThrough} for several keys at once, with one call to the loader for those that are missing. Any thread. */
final class BulkReadThrough<K, V> {
    private final Store<K, V> store;
    private final LoadRegistry<K, V> registry;
    private final LoadRunner<K, V> runner;
    private final @Nullable Refresher<K, V> refresher;

    BulkReadThrough(
            Store<K, V> store,
            LoadRegistry<K, V> registry,
            LoadRunner<K, V> runner,
            @Nullable Refresher<K, V> refresher) {
        this.store = store;
        this.registry = registry;
        this.runner = runner;
        this.refresher = refresher;
    }

    Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        Set<K> wanted = new LinkedHashSet<>();
        keys.forEach(key -> wanted.add(requireNonNull(key, "a key in keys")));
        Map<K, Snapshot<K, V>> hits = new HashMap<>();
        Map<K, LoadResult<V>> loaded = new HashMap<>();
        long now = Time.UNREAD;
        for (boolean first = true; hits.size() + loaded.size() < wanted.size(); first = false) {
            List<K> missing = new ArrayList<>();
            for (K key : wanted) {
                if (!hits.containsKey(key) && !loaded.containsKey(key)) {
                    Snapshot<K, V> hit = store.reader.snapshot(key, Reader.Mode.USE);
                    if (first) {
                        Stats.recordRead(store.stats, hit);
                    }
                    if (hit == null) {
                        missing.add(key);
                    } else {
                        hits.put(key, hit);
                    }
                }
            }
            if (refresher != null) {
                refresher.startIfDue(hits.values(), loads -> runner.runAll(loads, loader));
            }
            loadAll(missing, loader, loaded);
            // A hit that has expired during the load is read or loaded again.
            long end = store.now();
            hits.values().removeIf(hit -> expireIfDue(hit, end));
            now = end;
        }
        Map<K, V> found = new LinkedHashMap<>();
        for (K key : wanted) {
            Snapshot<K, V> hit = hits.get(key);
            V value =
                    hit != null ? hit.value() : requireNonNull(loaded.get(key)).valueAt(now);
            if (value != null) {
                found.put(key, value);
            }
        }
        return Collections.unmodifiableMap(found);
    }

    /** Also removes the entry. Otherwise the next round could find it live by a coarse clock that is behind. */
    private boolean expireIfDue(Snapshot<K, V> hit, long now) {
        boolean due = Deadlines.isExpired(hit.deadline(), now);
        if (due) {
            store.reader.expire(hit, now);
        }
        return due;
    }

    /**
     * Runs this call's own loads before it waits for any other, so that overlapping calls cannot wait for each other.
     */
    private void loadAll(
            List<K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader,
            Map<K, LoadResult<V>> results) {
        List<Load<K, V>> owned = new ArrayList<>();
        List<Load<K, V>> joined = new ArrayList<>();
        try {
            for (K key : keys) {
                Load<K, V> own = registry.newLoad(key, null);
                Load<K, V> load = registry.joinOrRegister(own);
                if (load != null) {
                    (load == own ? owned : joined).add(load);
                }
            }
            if (!owned.isEmpty()) {
                runner.runAll(owned, loader);
            }
        } catch (Throwable failure) {
            for (Load<K, V> load : owned) {
                load.orphaned = true;
            }
            owned.forEach(Load::runCallbacks);
            throw failure;
        }
        owned.forEach(load -> results.put(load.key, load.await().orThrow()));
        for (Load<K, V> load : joined) {
            LoadResult<V> result = load.await();
            if (!result.abandoned()) {
                results.put(load.key, result.orThrow());
            }
        }
    }
}
