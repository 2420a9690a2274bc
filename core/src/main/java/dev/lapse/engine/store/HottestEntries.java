package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.policy.EvictionPolicy;
import dev.lapse.engine.policy.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the entries that a store's policy would evict last. Stateless; any thread that holds no lock. */
final class HottestEntries {
    private record Candidate<K, V>(Snapshot<K, V> entry, double heat) {}

    private HottestEntries() {}

    /**
     * Returns up to a number of live entries, hottest first if the store keeps an order. It scans the store without its
     * locks, and changes no entry's place.
     */
    static <K, V> List<Snapshot<K, V>> find(Store<K, V> store, int limit) {
        ToDoubleFunction<Node> heat = store.evictor == null ? node -> 0 : heatOf(store.segments, store.evictor.policy);
        Comparator<Candidate<K, V>> coldestFirst = (one, other) -> Double.compare(one.heat, other.heat);
        Queue<Candidate<K, V>> best =
                limit == Integer.MAX_VALUE ? new ArrayDeque<>() : new PriorityQueue<>(coldestFirst);
        long start = store.now();
        for (Segment<K, V> segment : store.segments.all) {
            for (Entry<K, V> entry : segment.map.current().values()) {
                Snapshot<K, V> seen = entry.snapshot(store.time);
                // A write may just have replaced the entry.
                seen = seen != null ? seen : store.reader.snapshot(entry.key, Reader.Mode.PEEK);
                if (seen != null && !Deadlines.isExpired(seen.deadline(), start)) {
                    // An entry with no weight is never evicted.
                    best.add(new Candidate<>(
                            seen, seen.weight() == 0 ? Double.POSITIVE_INFINITY : heat.applyAsDouble(seen.entry)));
                    if (best.size() > limit) {
                        best.remove();
                    }
                }
            }
        }
        List<Snapshot<K, V>> hottest = best.stream()
                .sorted(coldestFirst.reversed())
                .map(Candidate::entry)
                .collect(Collectors.toCollection(ArrayList::new));
        long now = store.now();
        hottest.removeIf(seen -> Deadlines.isExpired(seen.deadline(), now));
        return hottest;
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
