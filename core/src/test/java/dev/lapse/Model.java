package dev.lapse;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The contract for one thread, as plainly as it can be written: a map in LRU order, and a scan. */
final class Model {
    final List<String> notices = new ArrayList<>();
    private final Map<Integer, Stored> entries = new LinkedHashMap<>(16, 0.75f, true);
    private final long maximum;
    private final Function<Set<Integer>, Integer> victim;

    private record Stored(String value, long deadline) {}

    Model(long maximum) {
        this(maximum, keys -> keys.iterator().next());
    }

    /** The function picks the victim from the keys, which come least recently used first. */
    Model(long maximum, Function<Set<Integer>, Integer> victim) {
        this.maximum = maximum;
        this.victim = victim;
    }

    void set(int key, String value, long ttl, long now) {
        leave(key, RemovalCause.REPLACED, now);
        long deadline = now > 0 && ttl > Long.MAX_VALUE - now ? Long.MAX_VALUE : now + ttl;
        if (ttl <= 0 || now >= deadline || maximum == 0) {
            return;
        }
        if (entries.size() == maximum && count(now) == maximum) {
            leave(victim.apply(entries.keySet()), RemovalCause.EVICTED, now);
        }
        entries.put(key, new Stored(value, deadline));
    }

    String get(int key, long now) {
        Stored stored = entries.get(key);
        return stored == null || now >= stored.deadline ? remove(key, now) : stored.value;
    }

    String remove(int key, long now) {
        return leave(key, RemovalCause.REMOVED, now);
    }

    long count(long now) {
        entries.entrySet().stream()
                .filter(entry -> now >= entry.getValue().deadline)
                .map(Map.Entry::getKey)
                .toList()
                .forEach(key -> remove(key, now));
        return entries.size();
    }

    void clear(long now) {
        List.copyOf(entries.keySet()).forEach(key -> remove(key, now));
    }

    private String leave(int key, RemovalCause cause, long now) {
        Stored stored = entries.remove(key);
        if (stored == null) {
            return null;
        }
        boolean expired = now >= stored.deadline;
        notices.add(key + "=" + stored.value + " " + (expired ? RemovalCause.EXPIRED : cause));
        return expired ? null : stored.value;
    }
}
