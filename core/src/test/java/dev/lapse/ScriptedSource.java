package dev.lapse;

import dev.lapse.Model.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The data source behind the loaders of {@link ModelTest}. The cache and the model each have their own. */
final class ScriptedSource {
    @SuppressWarnings("StaticAssignmentOfThrowable") // The test checks that this very instance reaches the caller.
    static final RuntimeException FAILURE = new IllegalStateException("expected by the test");

    /** What a loader will return, chosen before the read. A delayed answer waits for {@link #finish}. */
    record Answer(int id, Map<Integer, Value> values, boolean fails, boolean delayed) {}

    record Request(int answerId, Set<Integer> keys) {}

    private record Unfinished(Set<Integer> keys, Runnable finish) {}

    /** The calls to loaders since the test last compared them. */
    final List<Request> requests = new ArrayList<>();

    private final List<Unfinished> unfinished = new ArrayList<>();

    CompletableFuture<Map<Integer, Value>> loadAsync(Set<Integer> keys, Answer answer) {
        requests.add(new Request(answer.id, new LinkedHashSet<>(keys)));
        CompletableFuture<Map<Integer, Value>> result = new CompletableFuture<>();
        Runnable finish = answer.fails
                ? () -> result.completeExceptionally(FAILURE)
                : () -> result.complete(valuesOf(keys, answer));
        if (answer.delayed) {
            unfinished.add(new Unfinished(keys, finish));
        } else {
            finish.run();
        }
        return result;
    }

    Map<Integer, Value> load(Set<Integer> keys, Answer answer) {
        requests.add(new Request(answer.id, new LinkedHashSet<>(keys)));
        if (answer.fails) {
            throw FAILURE;
        }
        return valuesOf(keys, answer);
    }

    private static Map<Integer, Value> valuesOf(Set<Integer> keys, Answer answer) {
        Map<Integer, Value> values = new HashMap<>(answer.values);
        values.keySet().retainAll(keys);
        return values;
    }

    int unfinishedLoads() {
        return unfinished.size();
    }

    List<Integer> keysOf(int index) {
        return List.copyOf(unfinished.get(index).keys);
    }

    void finish(int index) {
        unfinished.remove(index).finish.run();
    }
}
