package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.policy.EvictionPolicy;
import dev.lapse.engine.policy.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Finds the entries that a store's policy would evict last. Stateless; any thread that holds no lock. */
final class HottestEntries {
    private record Candidate<K>(K key, double heat) {}

    private HottestEntries() {}

    /** Returns up to a number of live entries, hottest first. It scans the store, and changes no entry's place. */
    static <K, V> Map<K, V> find(Store<K, V> store, EvictionPolicy policy, int limit) {
        ToDoubleFunction<Node> heat = heatOf(store.segments, policy);
        PriorityQueue<Candidate<K>> best = new PriorityQueue<>(Comparator.comparingDouble(Candidate::heat));
        long now = store.now();
        for (Segment<K, V> segment : store.segments.all) {
            for (Entry<K, V> entry : segment.map.current().values()) {
                if (!entry.hasLeft() && !Deadlines.isExpired(entry.deadline(store.time), now)) {
                    // An entry with no weight is never evicted.
                    double own = entry.weight() == 0 ? Double.POSITIVE_INFINITY : heat.applyAsDouble(entry);
                    best.add(new Candidate<>(entry.key, own));
                    if (best.size() > limit) {
                        best.remove();
                    }
                }
            }
        }
        List<Candidate<K>> sorted = new ArrayList<>(best);
        sorted.sort(Comparator.<Candidate<K>>comparingDouble(Candidate::heat).reversed());
        Map<K, V> hottest = new LinkedHashMap<>();
        for (Candidate<K> candidate : sorted) {
            V value = store.reader.get(candidate.key, Reader.Mode.PEEK);
            if (value != null) {
                hottest.put(candidate.key, value);
            }
        }
        return Collections.unmodifiableMap(hottest);
    }

    /** Ranks by the exact order where there is one, and otherwise by the policy's estimate. */
    private static <K, V> ToDoubleFunction<Node> heatOf(Segments<K, V> segments, EvictionPolicy policy) {
        List<Node> newestFirst = segments.all.length == 1 ? exactOrder(segments.all[0], policy) : null;
        if (newestFirst == null) {
            return policy::heat;
        }
        IdentityHashMap<Node, Integer> ranks = new IdentityHashMap<>();
        newestFirst.forEach(node -> ranks.put(node, ranks.size() + 1));
        // A node that has no rank was added after all the others.
        return node -> -ranks.getOrDefault(node, 0);
    }

    private static @Nullable List<Node> exactOrder(Segment<?, ?> only, EvictionPolicy policy) {
        only.lock();
        try {
            return policy.order(0).exactOrder();
        } finally {
            only.unlock();
        }
    }
}
