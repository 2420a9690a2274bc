package dev.lapse;

import java.util.HashMap;
import java.util.Map;

/**
 * The model that Lincheck compares the cache with: a plain map of values and deadlines, and a clock. 0 stands for null.
 */
public class SequentialModel {
    final Map<Integer, Stored> entries = new HashMap<>();
    int now;

    record Stored(int value, long deadline) {}

    public void tick() {
        now++;
    }

    public void reap() {}

    public void set(int key, int value, int deadline) {
        entries.put(key, new Stored(value, deadline));
    }

    public int get(int key) {
        Stored stored = entries.get(key);
        return stored == null || now >= stored.deadline ? 0 : stored.value;
    }

    public int remove(int key) {
        int value = get(key);
        entries.remove(key);
        return value;
    }

    public int count() {
        return (int) entries.keySet().stream().filter(key -> get(key) != 0).count();
    }

    public int update(int key) {
        int old = get(key);
        entries.put(key, old == 0 ? new Stored(5, Long.MAX_VALUE) : new Stored(old + 10, entries.get(key).deadline));
        return get(key);
    }

    public boolean setIfAbsent(int key, int value, int deadline) {
        boolean stores = get(key) == 0 && now < deadline;
        if (stores) {
            set(key, value, deadline);
        }
        return stores;
    }

    public boolean setDeadline(int key, int deadline) {
        int value = get(key);
        if (value != 0) {
            set(key, value, deadline);
        }
        return value != 0;
    }

    public String entry(int key) {
        return get(key) == 0 ? "none" : get(key) + " until " + entries.get(key).deadline;
    }
}
