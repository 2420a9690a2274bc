package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CoarseClock;
import dev.lapse.Eviction;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Allocation;
import dev.lapse.benchmarks.harness.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures the bytes that Lapse allocates for a hit, an overwrite, an insert and a load. Keys and values are made beforehand. */
@Command(
        name = "allocation",
        description = "Measures the bytes that Lapse allocates for a hit, an overwrite, an insert and a load.")
public final class AllocationCommand extends ReportingCommand {
    private static final Value FIRST = Value.of(Duration.ofHours(1));
    private static final Value SECOND = Value.of(Duration.ofHours(2));

    /** Few enough to fit in the smallest cache. */
    private static final int KEYS = 900;

    @Option(names = "--calls", paramLabel = "N", description = "After twice as many to warm up. Default: 1000000.")
    int calls = 1_000_000;

    /** One call. For a key that is present, the value differs from the one that the last such call was given. */
    private interface Call {
        void make(Cache<Object, Value> cache, Object key, Value value);
    }

    @Override
    protected void run() {
        checkRange("--calls", calls, 1, 100_000_000);
        print("%s", platform());
        Instant deadline = Instant.now().plus(Duration.ofMinutes(30));
        measureHits(deadline);
        measureOverwrites(deadline);
        measureInserts();
    }

    private void measureHits(Instant deadline) {
        print("%n%-44s %12s", "a hit", "bytes a call");
        Call get = (cache, key, value) -> requireNonNull(cache.get(key));
        for (Setting setting : EnumSet.complementOf(EnumSet.of(Setting.TTL_20MS, Setting.HOT_KEY))) {
            measure("get, " + setting.label, builder(setting), get);
        }
        measure("get, tags", builder(Setting.TTL).tags((key, value) -> List.of(key.hashCode() & 15)), get);
        measure("get, adaptive eviction", builder(Setting.TTL).eviction(Eviction.ADAPTIVE), get);
        measure("get, expiresAt", builder(Setting.TTL).expiresAt((key, value) -> deadline), get);
        measure(
                "get, coarse clock",
                builder(Setting.TTL).coarseClock(CoarseClock.ticking(Duration.ofSeconds(10))),
                get);
        Call load = (cache, key, value) -> cache.get(key, Value::forKey);
        measure("get with a loader, ttl", builder(Setting.TTL), load);
        measure("get with a loader, refresh", builder(Setting.REFRESH), load);
        measure("get with a loader, absentTtl", builder(Setting.TTL).absentTtl(Duration.ofMinutes(1)), load);
        measure(
                "asMap().get, ttl",
                builder(Setting.TTL),
                (cache, key, value) -> requireNonNull(cache.asMap().get(key)));
    }

    private void measureOverwrites(Instant deadline) {
        print("%n%-44s %12s", "an overwrite that keeps its deadline", "bytes a call");
        for (Setting setting : List.of(Setting.SIZE_ONLY, Setting.WEIGHTS)) {
            measure("set, " + setting.label, builder(setting), Cache::set);
        }
        measure(
                "set with the same Instant",
                builder(Setting.TTL),
                (cache, key, value) -> cache.set(key, value, deadline));
        measure(
                "update, ttl",
                builder(Setting.TTL),
                (cache, key, value) -> cache.update(key, old -> FIRST.equals(old) ? SECOND : FIRST));
        measure(
                "asMap().merge, ttl",
                builder(Setting.TTL),
                (cache, key, value) -> cache.asMap().merge(key, value, (old, given) -> given));
        print("%n%-44s %12s", "an overwrite that renews its deadline", "bytes a call");
        measure("set, ttl", builder(Setting.TTL), Cache::set);
        measure("set, idle-timeout", builder(Setting.IDLE_TIMEOUT), Cache::set);
    }

    private void measureInserts() {
        print("%n%-44s %12s", "a new key in a full cache", "bytes a call");
        for (Setting setting : List.of(Setting.SIZE_ONLY, Setting.TTL)) {
            measureInsert("insert, " + setting.label, setting, Cache::set);
            measureInsert("load, " + setting.label, setting, (cache, key, value) -> cache.get(key, same -> FIRST));
        }
    }

    /** Goes round four times as many keys as the cache holds, so that every call misses and evicts. */
    private void measureInsert(String label, Setting setting, Call call) {
        Long[] keys = Workload.keys(4 * setting.maximum());
        try (Cache<Object, Value> cache = builder(setting).build()) {
            for (Long key : keys) {
                cache.set(key, SECOND);
            }
            double bytes =
                    Allocation.bytesPerCall(calls, number -> call.make(cache, keys[number % keys.length], FIRST));
            print("%-44s %12.2f", label, bytes);
        }
    }

    private static CacheBuilder<Object, Value> builder(Setting setting) {
        return setting.lapseBuilder(setting.maximum(), () -> {});
    }

    private void measure(String label, CacheBuilder<Object, Value> builder, Call call) {
        Long[] keys = Workload.keys(KEYS);
        try (Cache<Object, Value> cache = builder.build()) {
            for (Long key : keys) {
                cache.set(key, SECOND);
            }
            double bytes = Allocation.bytesPerCall(
                    calls, number -> call.make(cache, keys[number % KEYS], number / KEYS % 2 == 0 ? FIRST : SECOND));
            print("%-44s %12.2f", label, bytes);
        }
    }
}
