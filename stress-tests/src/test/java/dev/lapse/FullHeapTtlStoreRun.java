package dev.lapse;

import static dev.lapse.OutOfMemoryChecks.check;

import dev.lapse.engine.store.StoreValidator;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * A child JVM of {@link OutOfMemoryTest}, which makes each call of a full {@link TtlStore} on a full heap, after
 * making it once on a free one.
 */
public final class FullHeapTtlStoreRun {
    private static final int MAXIMUM = 10;
    private static final int MOST_FREE_BYTES = 400;

    /** Key 0 expires at this time, and the other keys a millisecond apart after it. */
    private static final long FIRST_DEADLINE = 100;

    private static final List<Consumer<TtlStore<Integer, Integer>>> CALLS = List.of(
            store -> store.set(MAXIMUM, 1, 5000, 0),
            store -> store.set(MAXIMUM, 1, 5000, FIRST_DEADLINE),
            store -> store.set(2, 1, 5000, 0),
            store -> store.set(2, 1, 7, 0),
            store -> store.set(2, 1, 0, 0),
            store -> store.get(0, FIRST_DEADLINE),
            store -> store.remove(2, 0),
            store -> store.count(FIRST_DEADLINE),
            store -> store.purge(FIRST_DEADLINE));

    private FullHeapTtlStoreRun() {}

    public static void main(String[] arguments) {
        FullHeap.prepare();
        int threw = 0;
        for (int call = 0; call < CALLS.size(); call++) {
            CALLS.get(call).accept(fullStore());
            for (int free = 0;
                    free < MOST_FREE_BYTES;
                    free += OutOfMemoryRun.THOROUGH ? FullHeap.STEP : 2 * FullHeap.STEP + free) {
                TtlStore<Integer, Integer> store = fullStore();
                boolean succeeded = false;
                FullHeap.fill(free);
                try {
                    CALLS.get(call).accept(store);
                    succeeded = true;
                } catch (OutOfMemoryError expected) {
                    threw++;
                }
                FullHeap.free();
                List<?> round = List.of("call", call, "free bytes", free);
                checkContents(store, CALLS.get(call), succeeded, round);
                checkExpiryAndCapacity(store, round);
            }
        }
        check(threw > 0, "no call threw, so the heap was not full");
    }

    private static TtlStore<Integer, Integer> fullStore() {
        TtlStore<Integer, Integer> store = new TtlStore<>(MAXIMUM);
        for (int key = 0; key < MAXIMUM; key++) {
            store.set(key, 0, FIRST_DEADLINE + key, 0);
        }
        return store;
    }

    /** An eviction is a removal of its own, so each key may be as it was before the call or as it is after. */
    private static void checkContents(
            TtlStore<Integer, Integer> store,
            Consumer<TtlStore<Integer, Integer>> call,
            boolean succeeded,
            List<?> round) {
        StoreValidator.validate(store.store);
        TtlStore<Integer, Integer> expected = fullStore();
        int[] before = contents(fullStore());
        call.accept(expected);
        int[] after = contents(expected);
        int[] actual = contents(store);
        for (int key = 0; key < actual.length; key++) {
            check(actual[key] == after[key] || (!succeeded && actual[key] == before[key]), "wrong key", key, round);
        }
        check(
                store.count(0)
                        == Arrays.stream(actual).filter(value -> value >= 0).count(),
                "wrong count",
                round);
    }

    /** Returns each key's value, or -1. */
    private static int[] contents(TtlStore<Integer, Integer> store) {
        int[] values = new int[MAXIMUM + 1];
        for (int key = 0; key < values.length; key++) {
            Integer value = store.get(key, 0);
            values[key] = value == null ? -1 : value;
        }
        return values;
    }

    private static void checkExpiryAndCapacity(TtlStore<Integer, Integer> store, List<?> round) {
        long late = 100_000;
        check(store.count(late) == 0, "entries remain after every deadline", round);
        for (int inserted = 1; inserted <= 2 * MAXIMUM; inserted++) {
            store.set(inserted, 0, 1, late);
            check(store.count(late) == Math.min(inserted, MAXIMUM), "wrong count after inserts", inserted, round);
        }
        StoreValidator.validate(store.store);
    }
}
