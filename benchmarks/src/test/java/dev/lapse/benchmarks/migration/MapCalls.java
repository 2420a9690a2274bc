package dev.lapse.benchmarks.migration;

import static java.util.Map.entry;

import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Every method of a {@link ConcurrentMap} and of its three collections, with one random choice of arguments. A call
 * gives the same outcome on two maps that behave alike, whatever their order of iteration.
 */
final class MapCalls {
    static final int KEYS = 6;

    record Value(int number, Instant expiry) {}

    /** What a call returned or the class of what it threw, and the arguments that its function was given. */
    record Outcome(Object result, List<String> functionCalls) {}

    private interface Call extends Function<ConcurrentMap<Integer, Value>, Object> {}

    private enum FunctionResult {
        NEW_VALUE,
        SAME_VALUE,
        NULL,
        EXCEPTION
    }

    private final Map<String, Call> calls = new HashMap<>();
    private final List<String> functionCalls = new ArrayList<>();
    private final Integer key;
    private final Value value;
    private final Value guess;
    private final Map<Integer, Value> others = new HashMap<>();
    private final FunctionResult functionResult;

    /** Some arguments are drawn from the present entries, so that conditional calls both succeed and fail. */
    MapCalls(Random random, InstantSource clock, Map<Integer, Value> present) {
        key = random.nextInt(KEYS);
        value = newValue(random, clock);
        guess = guess(present.get(key), random, clock);
        for (int other = 0; other < KEYS; other++) {
            if (random.nextInt(3) > 0) {
                others.put(other, guess(present.get(other), random, clock));
            }
        }
        functionResult = FunctionResult.values()[Math.max(0, random.nextInt(-2, 4))];
        addReads();
        addWrites();
        addNullArguments();
        addCollection("keySet", Map::keySet, key, others.keySet());
        addCollection("values", Map::values, guess, others.values());
        addCollection("entrySet", Map::entrySet, entry(key, guess), others.entrySet());
    }

    /** Each value differs from the others, as {@code values().remove} may take any one of several equal values. */
    private static Value newValue(Random random, InstantSource clock) {
        return new Value(random.nextInt(), clock.instant().plusSeconds(10L * random.nextInt(1, 10)));
    }

    private static Value guess(Value present, Random random, InstantSource clock) {
        if (present == null || !present.expiry.isAfter(clock.instant()) || random.nextInt(3) == 0) {
            return newValue(random, clock);
        }
        return random.nextBoolean() ? present : new Value(present.number, present.expiry);
    }

    private void addReads() {
        calls.put("get", map -> map.get(key));
        calls.put("getOrDefault", map -> map.getOrDefault(key, value));
        calls.put("containsKey", map -> map.containsKey(key));
        calls.put("containsValue", map -> map.containsValue(guess));
        calls.put("size", Map::size);
        calls.put("isEmpty", Map::isEmpty);
        calls.put("hashCode", Map::hashCode);
        calls.put("toString", map -> map.toString().length());
        calls.put("equals", map -> List.of(map.equals(others), map.equals(new HashMap<>(map))));
        calls.put("equals, as the argument", others::equals);
        calls.put("forEach", map -> run(() -> map.forEach((k, v) -> functionCalls.add(k + "=" + v))));
    }

    private void addWrites() {
        calls.put("put", map -> map.put(key, value));
        calls.put("put, of a value that may be present", map -> map.put(key, guess));
        calls.put("putAll", map -> run(() -> map.putAll(others)));
        calls.put("putIfAbsent", map -> map.putIfAbsent(key, value));
        calls.put("replace", map -> map.replace(key, value));
        calls.put("replace, if equal", map -> map.replace(key, guess, value));
        calls.put("remove", map -> map.remove(key));
        calls.put("remove, if equal", map -> map.remove(key, guess));
        calls.put("clear", map -> run(map::clear));
        calls.put("computeIfAbsent", map -> map.computeIfAbsent(key, k -> function(k, null)));
        calls.put("computeIfPresent", map -> map.computeIfPresent(key, this::function));
        calls.put("compute", map -> map.compute(key, this::function));
        calls.put("merge", map -> map.merge(key, value, (old, given) -> function(given, old)));
        calls.put("replaceAll", map -> run(() -> map.replaceAll(others::getOrDefault)));
        calls.put("replaceAll, with null", map -> run(() -> map.replaceAll((k, v) -> null)));
        calls.put(
                "Entry.setValue",
                map -> map.entrySet().stream().filter(entry -> entry.getKey().equals(key)).toList().stream()
                        .map(entry -> List.of(entry.setValue(value), entry.getValue()))
                        .toList());
    }

    private void addNullArguments() {
        calls.put("get, of null", map -> map.get(null));
        calls.put("containsKey, of null", map -> map.containsKey(null));
        calls.put("containsValue, of null", map -> map.containsValue(null));
        calls.put("put, of null", map -> map.put(key, null));
        calls.put("putIfAbsent, of null", map -> map.putIfAbsent(key, null));
        calls.put("replace, if null", map -> map.replace(key, null, value));
        calls.put("remove, if null", map -> map.remove(key, null));
        calls.put("getOrDefault, with null", map -> map.getOrDefault(key, null));
        calls.put("computeIfAbsent, with null", map -> map.computeIfAbsent(key, null));
        calls.put("merge, of null", map -> map.merge(key, null, this::function));
    }

    private <T> void addCollection(
            String name, Function<Map<Integer, Value>, Collection<T>> view, T element, Collection<T> elements) {
        Map<String, Function<Collection<T>, Object>> methods = new HashMap<>();
        methods.put("size", Collection::size);
        methods.put("isEmpty", Collection::isEmpty);
        methods.put("contains", all -> all.contains(element));
        methods.put("containsAll, of null", all -> all.containsAll(Collections.singleton(null)));
        methods.put("containsAll", all -> all.containsAll(elements));
        methods.put("toArray", all -> sorted(Stream.of(all.toArray())));
        methods.put("stream", all -> sorted(all.stream()));
        methods.put("forEach", all -> run(() -> all.forEach(each -> functionCalls.add(each.toString()))));
        methods.put("equals", all -> all instanceof Set<?> set && set.equals(new HashSet<>(all)));
        methods.put("hashCode", all -> all instanceof Set<?> ? all.hashCode() : 0);
        methods.put("add", all -> all.add(element));
        methods.put("remove", all -> all.remove(element));
        methods.put("remove, of null", all -> all.remove(null));
        methods.put("removeAll", all -> all.removeAll(elements));
        methods.put("retainAll", all -> all.retainAll(elements));
        methods.put("removeIf", all -> all.removeIf(element::equals));
        methods.put("iterator, with remove", all -> removeByIterator(all.iterator(), element::equals));
        methods.put("iterator, with remove before next", all -> run(all.iterator()::remove));
        methods.put("clear", all -> run(all::clear));
        methods.forEach((method, call) -> calls.put(name + "()." + method, map -> call.apply(view.apply(map))));
    }

    private static <T> List<String> removeByIterator(Iterator<T> iterator, Predicate<T> filter) {
        List<T> seen = new ArrayList<>();
        while (iterator.hasNext()) {
            T element = iterator.next();
            seen.add(element);
            if (filter.test(element)) {
                iterator.remove();
            }
        }
        return sorted(seen.stream());
    }

    private Value function(Object first, Value old) {
        functionCalls.add(first + ", " + old);
        return switch (functionResult) {
            case NEW_VALUE -> value;
            case SAME_VALUE -> old;
            case NULL -> null;
            case EXCEPTION -> throw new ArithmeticException();
        };
    }

    private static Object run(Runnable call) {
        call.run();
        return "done";
    }

    private static List<String> sorted(Stream<?> elements) {
        return elements.map(Object::toString).sorted().toList();
    }

    List<String> names() {
        return sorted(calls.keySet().stream());
    }

    Outcome call(String name, ConcurrentMap<Integer, Value> map) {
        functionCalls.clear();
        Object result;
        try {
            result = calls.get(name).apply(map);
        } catch (RuntimeException e) {
            result = e.getClass();
        }
        return new Outcome(result, sorted(functionCalls.stream()));
    }
}
