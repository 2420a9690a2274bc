package dev.lapse.engine;

import dev.lapse.Cache;
import dev.lapse.Eviction;
import dev.lapse.Lease;
import dev.lapse.engine.background.BackgroundClasses;
import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Warnings;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs the engine's code on a small scratch cache, when a combination of options is built for the first time. It starts
 * no thread, logs nothing and runs none of the user's code. Any thread.
 *
 * <p>The JVM allocates when code runs for the first time: it loads classes, runs their initializers, and links lambdas
 * and {@code VarHandle} calls. So on a full heap even unlocking could fail, and a class whose initializer has failed
 * can never be used. A new static initializer, or a new step that must not fail half way, needs a call here.
 */
public final class Preloader {
    private static final Set<List<Boolean>> COMBINATIONS = ConcurrentHashMap.newKeySet();

    private final Settings<Integer, Integer> scratch = new Settings<>();
    private long now;

    /** Turns on the options of the original that bring code of their own. */
    private Preloader(Settings<?, ?> original) {
        scratch.setMaximumSize(3);
        scratch.segments = Math.min(original.segmentCount(), 2);
        scratch.eviction = original.eviction;
        scratch.recordStats = original.recordStats;
        scratch.recordSizing = original.recordSizing;
        scratch.refreshAt = original.refreshes() ? 0.5 : 0;
        scratch.idleTimeout = original.idleTimeout == null ? null : Duration.ofMillis(90);
        scratch.tags = original.tags == null ? null : (key, value) -> List.of(key);
        scratch.listener = original.listener == null ? null : (key, value, cause) -> {};
        scratch.releaser = original.releaser == null ? null : (key, value) -> {};
        scratch.clock = original.clock == null ? null : () -> Instant.ofEpochMilli(now);
        scratch.defaultTtl = Duration.ofMillis(100);
        scratch.executor = Runnable::run;
        scratch.reaper = false;
    }

    /** Prepares for a cache or, if the settings have no clock, for a {@code TtlStore}. */
    public static void prepareFor(Settings<?, ?> settings) {
        List<Boolean> combination = List.of(
                settings.segmentCount() > 1,
                settings.eviction == Eviction.ADAPTIVE,
                settings.recordStats,
                settings.recordSizing,
                settings.refreshes(),
                settings.idleTimeout != null,
                settings.tags != null,
                settings.listener != null,
                settings.releaser != null,
                settings.clock != null);
        // The scratch cache has the same combination, so building it does not start another.
        if (!COMBINATIONS.contains(combination) && COMBINATIONS.add(combination)) {
            try {
                new Preloader(settings).run();
            } catch (OutOfMemoryError | StackOverflowError tryAgainNextTime) {
                COMBINATIONS.remove(combination);
                throw tryAgainNextTime;
            }
        }
    }

    private void run() {
        new Warnings().post(Warnings.Kind.KEY_CHANGED);
        // With this many spins, the second attempt is the shortest sleep.
        Backoff.pause(0, 512);
        Backoff.pause(1, 512);
        if (scratch.clock == null) {
            write(new Store<>(scratch));
            return;
        }
        BackgroundClasses.initialize();
        try (EngineCache<Integer, Integer> cache = new EngineCache<>(scratch)) {
            write(cache.store());
            load(cache);
            if (scratch.recordSizing) {
                cache.sizing();
            }
        }
    }

    /** Inserts, evicts, overwrites in place, replaces, expires and removes. */
    private void write(Store<Integer, Integer> store) {
        for (int key = 0; key < 6; key++) {
            set(store, key, 100);
            store.reader.get(key, Reader.Mode.USE, now);
        }
        now++;
        set(store, 5, 100);
        set(store, 5, 10);
        set(store, 6, 11);
        now += 10;
        store.count(now);
        store.remove(6, now);
    }

    private void set(Store<Integer, Integer> store, int key, int ttl) {
        store.writer.set(Write.Kind.SET, key, ttl, ttl, now);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Only the code that runs matters.
    private void load(Cache<Integer, Integer> cache) {
        Function<Integer, @Nullable Integer> loader = key -> key;
        lease(cache, loader);
        cache.setIfAbsent(0, 1);
        cache.asMap().compute(2, (key, value) -> key);
        now += 60;
        lease(cache, loader);
        if (scratch.releaser == null) {
            CompletableFuture<Integer> stage = new CompletableFuture<>();
            cache.getAsync(1, key -> stage);
            stage.completeExceptionally(new IllegalStateException());
        }
    }

    private static void lease(Cache<Integer, Integer> cache, Function<Integer, @Nullable Integer> loader) {
        Lease<Integer> lease = cache.lease(0, loader);
        if (lease != null) {
            lease.close();
        }
    }
}
