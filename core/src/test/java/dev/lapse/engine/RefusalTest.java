package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.CacheSettings;
import dev.lapse.Eviction;
import dev.lapse.Lease;
import dev.lapse.LoadingCache;
import dev.lapse.Resource;
import dev.lapse.TtlStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What cannot work is refused at once, by name. */
class RefusalTest extends CacheFixture {
    @Test
    void arrayIsRefusedAsAKeyByEveryCall() {
        LoadingCache<Object, String> loading = build(builder(), this::mustNotLoad);
        Cache<Object, String> cache = loading.cache();
        byte[] key = {4, 8};
        List<ThrowingCallable> calls = List.of(
                () -> cache.set(key, "v"),
                () -> cache.setIfAbsent(key, "v"),
                () -> cache.get(key),
                () -> cache.update(key, old -> "v"),
                () -> cache.remove(key),
                () -> cache.asMap().merge(key, "v", String::concat),
                () -> loading.get(key),
                () -> loading.getAll(List.of("fine", key)),
                () -> loading.getAsync(key).join(),
                () -> new TtlStore<>().set(new String[] {"a"}, "v", 1, 0));
        assertThat(calls)
                .allSatisfy(call -> assertThatIllegalArgumentException()
                        .isThrownBy(call)
                        .withMessageContainingAll("array", "cannot be a key", "ByteBuffer"));
        assertThat(cache.count()).isZero();
    }

    @Test
    void arrayIsRefusedAsATag() {
        Cache<String, String> cache = cache(b -> b.tags((key, value) -> List.of(value.toCharArray())));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> cache.set("a", "1"))
                .withMessageContaining("a tag");
        assertThatIllegalArgumentException().isThrownBy(() -> cache.tagged(new char[0]));
    }

    @Test
    void refreshOptionThatCouldNeverApplyIsRefused() {
        assertThatIllegalStateException()
                .isThrownBy(
                        () -> builder().defaultTtl(ms(10)).refreshWait(ms(1)).build())
                .withMessageContaining("refreshWait");
        assertThatIllegalStateException()
                .isThrownBy(() -> builder().idleTimeout(ms(10)).refreshAt(0.8).build(key -> key))
                .withMessageContainingAll("refreshAt", "refreshAfter");
    }

    @Test
    void cacheThatReleasesIsReadOnlyThroughLeases() {
        LoadingCache<String, Resource> loading = build(
                this.<String, Resource>builder().onRelease((key, value) -> value.release()), key -> new Resource());
        Cache<String, Resource> cache = loading.cache();
        List<ThrowingCallable> reads = List.of(
                () -> cache.get("a"),
                () -> cache.get("a", key -> null),
                () -> cache.getAll(List.of("a")),
                () -> cache.getAll(List.of("a"), keys -> Map.of()),
                () -> cache.getAsync("a", key -> null).join(),
                () -> cache.entry("a"),
                () -> cache.asMap().get("a"),
                () -> cache.asMap().computeIfAbsent("a", key -> null),
                () -> loading.get("a"),
                () -> loading.getAll(List.of("a")),
                () -> loading.getAllAsync(List.of("a")).join(),
                () -> loading.getAsync("a").join());
        assertThat(reads)
                .allSatisfy(read ->
                        assertThatIllegalStateException().isThrownBy(read).withMessageContaining("lease"));
        Resource value;
        try (Lease<Resource> lease = loading.lease("a")) {
            value = lease.value();
            assertThat(cache.peek("a")).isSameAs(value);
            assertThat(Map.copyOf(cache.asMap())).isEqualTo(Map.of("a", value));
            loading.remove("a");
            cache.cleanUp();
            assertThat(value.releases()).isZero();
        }
        assertThat(value.releases()).isOne();
    }

    @Test
    void settingsSayWhichCallsACacheSupports() {
        CacheBuilder<String, String> builder = builder();
        CacheSettings plain = build(builder).settings();
        CacheSettings full = build(builder.maximumWeight(9, (key, value) -> 1)
                        .eviction(Eviction.ADAPTIVE)
                        .defaultTtl(ms(1))
                        .idleTimeout(ms(2))
                        .expiresAt((key, value) -> null)
                        .refreshAt(0.5)
                        .tags((key, value) -> List.of())
                        .onRelease((key, value) -> {})
                        .recordStats()
                        .recordSizing())
                .settings();
        List<Predicate<CacheSettings>> options = List.of(
                CacheSettings::hasMaximum,
                CacheSettings::hasWeigher,
                CacheSettings::hasExpiresAt,
                CacheSettings::refreshes,
                CacheSettings::hasTags,
                CacheSettings::releasesValues,
                CacheSettings::recordsStats,
                CacheSettings::recordsSizing,
                settings -> settings.eviction() == Eviction.ADAPTIVE,
                settings -> settings.defaultTtl().equals(Optional.of(ms(1))),
                settings -> settings.idleTimeout().equals(Optional.of(ms(2))));
        assertThat(options).allMatch(option -> option.test(full) && !option.test(plain));
    }
}
