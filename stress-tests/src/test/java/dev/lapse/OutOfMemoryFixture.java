package dev.lapse;

import static dev.lapse.OutOfMemoryChecks.await;

import dev.lapse.engine.EngineCache;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Map.Entry;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * One round of {@link OutOfMemoryTest}: a small cache and one call. What the cache calls back
 * allocates nothing, so every failure is the cache's own. It uses no test library, as each collection of the full heap
 * would have to mark that too. For the same reason it concatenates no strings until a check fails.
 */
// The functions and the exception are made in advance, while the heap has space.
@SuppressWarnings({"UnnecessaryLambda", "StaticAssignmentOfThrowable"})
final class OutOfMemoryFixture implements InstantSource {
    static final Integer EXPIRES_EARLY = 0;
    static final Integer PRESENT = 2;
    static final Integer ABSENT = 50;
    static final List<Integer> BULK_KEYS = List.of(PRESENT, ABSENT, ABSENT + 1);
    static final long EARLY_DEADLINE = 100;
    static final RuntimeException SOURCE_FAILURE = new IllegalStateException("the source is down");

    static final class Value {
        final int id;
        final AtomicInteger notifications = new AtomicInteger();
        final AtomicInteger releases = new AtomicInteger();
        boolean wasStored;

        /** True if the cache must release the value even if it does not store it. */
        volatile boolean wasHandedOver;

        Value(int id) {
            this.id = id;
        }

        @Override
        public String toString() {
            return "value " + id + " (stored: " + wasStored + ", notifications: " + notifications + ", releases: "
                    + releases + ")";
        }
    }

    private final class FullLoader implements Loader<Integer, Value> {
        @Override
        public Value load(Integer key) {
            return OutOfMemoryFixture.this.load(key);
        }

        @Override
        public Map<Integer, Value> loadAll(Set<? extends Integer> keys) {
            return OutOfMemoryFixture.this.loadAll();
        }

        @Override
        public Value reload(Integer key, Value oldValue) {
            return load(key);
        }
    }

    final OutOfMemoryConfiguration configuration;
    final OutOfMemoryCall call;
    final boolean releases;
    final List<Value> values = new ArrayList<>();
    final List<CompletableFuture<Value>> futures = new ArrayList<>(4);
    private int freeBytesInFunction = -1;
    private Throwable thrown;

    final LoadingCache<Integer, Value> loading;
    final Cache<Integer, Value> cache;
    final Value offered = newValue();
    private final Value second = newValue();
    private final Map<Integer, Value> absentValues = Map.of(ABSENT, offered, ABSENT + 1, second);
    private final Map<Integer, Value> presentValue = Map.of(PRESENT, offered);
    final List<Integer> presentKey = List.of(PRESENT);
    final CompletableFuture<Value> stage = new CompletableFuture<>();
    final Function<Object, Value> function = ignored -> handOver(offered);
    final Function<Object, Value> nullLoader = key -> null;
    final BiFunction<Integer, Value, Value> toNull = (key, value) -> null;
    final BiFunction<Value, Value, Value> toSecond = (old, given) -> given;
    final BiFunction<Integer, Value, Value> remapping = (key, value) -> handOver(offered);
    final Predicate<Integer> anyKey = key -> true;
    final BiPredicate<Integer, Value> anyEntry = (key, value) -> true;
    final Function<Set<Integer>, Map<Integer, Value>> bulkLoader = keys -> loadAll();
    private final Function<Integer, CompletableFuture<Value>> asyncLoader = key -> stage;
    private final Function<Integer, Value> failingLoader = key -> {
        throw SOURCE_FAILURE;
    };
    volatile long now;
    Lease<Value> lease;

    OutOfMemoryFixture(OutOfMemoryConfiguration configuration, OutOfMemoryCall call) {
        this.configuration = configuration;
        this.call = call;
        releases = configuration.mayRelease() && !call.readsWithoutLease();
        CacheBuilder<Integer, Value> builder = Cache.<Integer, Value>builder().clock(this);
        configuration.applyTo(builder);
        if (configuration.hasListener()) {
            builder.onRemoval((key, value, cause) -> value.notifications.incrementAndGet());
        }
        if (releases) {
            builder.onRelease((key, value) -> value.releases.incrementAndGet());
        }
        loading = builder.build(configuration.hasFullLoader() ? new FullLoader() : this::load);
        cache = loading.cache();
        // The JVM resolves a method at its first call, which allocates. That must not fail in the listener.
        new Value(-1).notifications.incrementAndGet();

        if (call != OutOfMemoryCall.FIRST_INSERT) {
            // These two share a slot of the wheel, so expiring the first moves the second to a new slot.
            cache.set(EXPIRES_EARLY, storedValue(), Instant.ofEpochMilli(EARLY_DEADLINE));
            cache.set(1, storedValue(), Instant.ofEpochMilli(EARLY_DEADLINE + 10));
            for (int key = 2; key < configuration.entries; key++) {
                cache.set(key, storedValue());
            }
        }
        call.preparation.accept(this);
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(now);
    }

    Value newValue() {
        Value value = new Value(values.size());
        values.add(value);
        return value;
    }

    Value storedValue() {
        Value value = newValue();
        value.wasStored = true;
        return value;
    }

    private Value load(Integer key) {
        return handOver(key > ABSENT ? second : offered);
    }

    private Map<Integer, Value> loadAll() {
        boolean refreshing = now != 0;
        second.wasHandedOver = !refreshing;
        handOver(offered);
        return refreshing ? presentValue : absentValues;
    }

    private Value handOver(Value value) {
        value.wasHandedOver = true;
        int freeBytes = freeBytesInFunction;
        if (freeBytes >= 0) {
            freeBytesInFunction = -1;
            FullHeap.fill(freeBytes);
        }
        return value;
    }

    void fillToMaximum() {
        for (int key = configuration.entries; key < configuration.maximum(); key++) {
            cache.set(key, storedValue());
        }
    }

    synchronized void advance(long millis) {
        now += millis;
    }

    void passEarlyDeadline() {
        now = EARLY_DEADLINE;
    }

    /** The first compute allocates a table so large that no later allocation of that call could be the one to fail. */
    void createKeyLocks() {
        cache.asMap().compute(ABSENT, toNull);
    }

    void makeRefreshDue() {
        now = 600;
    }

    void getExpectingFailure(Integer key) {
        try {
            cache.get(key, failingLoader);
        } catch (IllegalStateException failure) {
            if (failure != SOURCE_FAILURE) {
                throw failure;
            }
        }
    }

    void getAsync(Integer key) {
        futures.add(cache.getAsync(key, asyncLoader));
    }

    void startAsyncLoad() {
        getAsync(ABSENT);
        offered.wasHandedOver = true;
    }

    void completeStage() {
        if (call == OutOfMemoryCall.FAIL_STAGE) {
            stage.completeExceptionally(SOURCE_FAILURE);
        } else {
            stage.complete(offered);
        }
    }

    void leaseAndRemove() {
        lease = cache.lease(PRESENT);
        cache.remove(PRESENT);
    }

    /** Makes the call, and lets the work that it has started end. */
    void callOnFreeHeap() {
        call.step.accept(this);
        awaitLoads();
        await(OutOfMemoryFixture::areSharedThreadsIdle, "a shared thread never rests");
    }

    private static boolean areSharedThreadsIdle() {
        Thread[] threads = new Thread[64];
        int count = Thread.currentThread().getThreadGroup().getParent().enumerate(threads);
        for (int i = 0; i < count; i++) {
            if (threads[i].getName().startsWith("lapse-") && threads[i].getState() == Thread.State.RUNNABLE) {
                return false;
            }
        }
        return true;
    }

    /** Makes the call while the heap has the given number of free bytes. Returns false if the call threw. */
    boolean callOnFullHeap(int freeBytes) {
        if (call.fillsHeapInFunction()) {
            freeBytesInFunction = freeBytes;
        } else {
            FullHeap.fill(freeBytes);
        }
        try {
            call.step.accept(this);
        } catch (Throwable failure) {
            thrown = failure;
        }
        FullHeap.free();
        return thrown == null;
    }

    Throwable thrown() {
        return thrown;
    }

    /** Returns the contents if the call is not made, or does not take effect. */
    Map<Integer, Entry<Integer, Instant>> contentsWithoutCall() {
        if (call == OutOfMemoryCall.CANCEL_ASYNC || call == OutOfMemoryCall.REMOVE_IF_WHILE_LOADING) {
            completeStage();
        }
        return contents();
    }

    /** Makes the call with all the memory it needs, and returns the contents. */
    Map<Integer, Entry<Integer, Instant>> contentsAfterSuccess() {
        callOnFreeHeap();
        return contents();
    }

    private void awaitLoads() {
        completeStage();
        await(() -> futures.stream().allMatch(CompletableFuture::isDone), "a caller's future never completes");
        if (call.isRefresh() && call != OutOfMemoryCall.REFRESH_FAILS) {
            await(() -> cache.peek(PRESENT) == offered, "the refresh stores nothing");
        }
    }

    Store<Integer, Value> store() {
        return ((EngineCache<Integer, Value>) cache).store();
    }

    /** Reads as {@link Cache#entry} does, which a cache that releases its values refuses. */
    Snapshot<Integer, Value> read(Integer key) {
        return store().reader.snapshot(key, Reader.Mode.USE);
    }

    /** Returns each key's value, by its number, and deadline. */
    Map<Integer, Entry<Integer, Instant>> contents() {
        Map<Integer, Entry<Integer, Instant>> contents = new TreeMap<>();
        for (Integer key : cache.asMap().keySet()) {
            Snapshot<Integer, Value> entry = read(key);
            entry.value().wasStored = true;
            contents.put(key, Map.entry(entry.value().id, store().time.instantOf(entry.deadline())));
        }
        return contents;
    }
}
