package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.SavedEntry;
import java.io.ByteArrayInputStream;
import java.io.ObjectInputStream;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests {@code save}, {@code restore} and {@code peekEntry}. */
class WarmStartTest extends CacheFixture {
    private static final long NEVER = Long.MAX_VALUE;

    private static SavedEntry<String, String> saved(String key, String value) {
        return new SavedEntry<>(key, value, NEVER, NEVER, NEVER, false);
    }

    private static long deadline(Cache<String, String> cache, String key) {
        return cache.peekEntry(key).deadline().toEpochMilli();
    }

    @Test
    void saveListsTheLiveEntriesHottestFirstAndLikePeekEntryIsNoUse() {
        Cache<String, String> cache =
                cache(b -> b.maximumSize(4).idleTimeout(ms(50)).recordStats());
        cache.set("expired", "0", ms(5));
        cache.set("a", "1", ms(100));
        cache.set("b", "2");
        cache.set("c", "3", at(30));
        clock.now = 10;
        cache.get("a");
        clock.now = 20;
        for (int i = 0; i < 2; i++) {
            assertThat(deadline(cache, "b")).isEqualTo(50);
            assertThat(cache.save())
                    .containsExactly(
                            new SavedEntry<>("a", "1", 100, 60, NEVER, true),
                            new SavedEntry<>("c", "3", 30, 30, NEVER, true),
                            new SavedEntry<>("b", "2", NEVER, 50, NEVER, false));
        }
        assertThat(cache.peekEntry("expired")).isNull();
        assertThat(cache.stats().hits() + cache.stats().misses()).isOne();
    }

    @Test
    void noLifetimeGetsLongerAndTheNewCachesDefaultMayShortenOne() {
        Cache<String, String> old = cache(b -> b.defaultTtl(ms(100)));
        old.set("default", "1");
        old.set("own", "1", ms(200));
        old.set("expires meanwhile", "1", ms(40));
        List<SavedEntry<String, String>> saved = old.save();
        clock.now = 40;
        Map.of(1000L, 100L, 10L, 50L).forEach((ttl, expected) -> {
            Cache<String, String> cache = cache(b -> b.defaultTtl(ms(ttl)));
            assertThat(cache.restore(saved)).isEqualTo(2);
            assertThat(List.of(deadline(cache, "default"), deadline(cache, "own")))
                    .containsExactly(expected, 200L);
            cache.asMap().replaceAll((key, value) -> "2");
            assertThat(List.of(deadline(cache, "default"), deadline(cache, "own")))
                    .containsExactly(40 + ttl, 200L);
        });
    }

    @Test
    void idleTimeoutGoesOnWhereItWasAndAUseExtendsItUpToTheTtl() {
        Cache<String, String> old = cache(b -> b.idleTimeout(ms(50)).defaultTtl(ms(80)));
        old.set("a", "1");
        clock.now = 40;
        Cache<String, String> idle = cache(b -> b.idleTimeout(ms(50)));
        Cache<String, String> plain = unbounded();
        for (Cache<String, String> cache : List.of(idle, plain)) {
            cache.restore(old.save());
            assertThat(deadline(cache, "a")).isEqualTo(50);
            cache.get("a");
        }
        assertThat(List.of(deadline(idle, "a"), deadline(plain, "a"))).containsExactly(80L, 50L);
    }

    @Test
    void valuesOwnExpiryHoldsWhicheverOfTheCachesKnowsIt() {
        Cache<String, String> knowing = cache(b -> b.expiresAt((key, value) -> at(Long.parseLong(value))));
        Cache<String, String> plain = unbounded();
        knowing.set("a", "70");
        plain.set("b", "90");
        plain.set("c", "0");
        assertThat(plain.restore(knowing.save())).isOne();
        assertThat(knowing.restore(plain.save())).isOne();
        assertThat(List.of(deadline(plain, "a"), deadline(knowing, "b"))).containsExactly(70L, 90L);
    }

    @ParameterizedTest
    @ValueSource(longs = {50, 70})
    void refreshIsDueWhenItWouldHaveBeen(long restoredAt) {
        UnaryOperator<CacheBuilder<String, String>> options =
                b -> b.defaultTtl(ms(100)).refreshAfter(ms(60)).executor(Runnable::run);
        Cache<String, String> old = cache(options);
        old.set("a", "old");
        clock.now = restoredAt;
        Cache<String, String> cache = cache(options);
        cache.restore(old.save());
        assertThat(cache.get("a", key -> "new")).isEqualTo(restoredAt < 60 ? "old" : "new");
        clock.now = 70;
        assertThat(cache.get("a", key -> "new")).isEqualTo("new");
    }

    @Test
    void keyThatIsPresentLoadingOrKnownAbsentWinsAndNothingIsNotified() {
        Cache<String, String> cache = cache(b -> b.absentTtl(ms(100)));
        CompletableFuture<String> row = new CompletableFuture<>();
        cache.set("present", "new");
        CompletableFuture<String> load = cache.getAsync("loading", key -> row);
        cache.get("absent", key -> null);
        assertThat(cache.restore(Stream.of("present", "loading", "absent", "free", "free")
                        .map(key -> saved(key, "old"))
                        .toList()))
                .isOne();
        row.complete("new");
        assertThat(load).isCompletedWithValue("new");
        assertThat(cache.asMap()).isEqualTo(Map.of("present", "new", "loading", "new", "free", "old"));
        assertNotifications(cache);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 5000})
    void smallerCacheKeepsTheHottestInTheirOrderAndEvictsNothingForThem(int maximum) {
        List<SavedEntry<Integer, Integer>> saved = IntStream.range(0, 3 * maximum)
                .mapToObj(key -> new SavedEntry<>(key, key, NEVER, NEVER, NEVER, false))
                .toList();
        Cache<Integer, Integer> cache = bounded(maximum);
        cache.set(-1, -1);
        assertThat(cache.restore(saved)).isEqualTo(maximum - 1);
        assertThat(cache.asMap().keySet()).hasSize(maximum).allMatch(key -> key < maximum - 1);
        cache.setMaximum(maximum / 2);
        assertThat(present(cache, 0, maximum / 4)).isEqualTo(maximum / 4);
    }

    @Test
    void entryThatIsTooHeavyLeavesItsRoomToLighterOnesAndOnlyStoredValuesAreReleased() {
        List<String> released = new CopyOnWriteArrayList<>();
        Cache<String, String> cache = cache(
                b -> b.maximumWeight(5, (key, value) -> value.length()).onRelease((key, value) -> released.add(key)));
        cache.restore(List.of(saved("a", "123"), saved("b", "123"), saved("c", "12")));
        assertThat(cache.hottest(9).keySet()).containsExactly("a", "c");
        cache.clear();
        cache.cleanUp();
        assertThat(released).containsExactlyInAnyOrder("a", "c");
    }

    @Test
    void entriesThatArriveDuringARestoreKeepTheirRoom() {
        Cache<String, String> cache = cache(b -> b.maximumSize(3));
        Iterable<SavedEntry<String, String>> entries =
                () -> Stream.of(saved("a", "1"), saved("b", "2"), saved("c", "3"))
                        .peek(entry -> cache.set("fresh", "4"))
                        .iterator();
        cache.restore(entries);
        assertThat(cache.asMap().keySet()).containsExactlyInAnyOrder("a", "b", "fresh");
    }

    @Test
    void cacheThatReleasesItsValuesCannotBeSaved() {
        Cache<String, String> cache = cache(b -> b.onRelease((key, value) -> {}));
        assertThatThrownBy(cache::save)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("onRelease");
    }

    @Test
    void badListRestoresNothing() {
        Cache<Object, String> cache = bounded(9);
        SavedEntry<Object, String> good = new SavedEntry<>("a", "1", NEVER, NEVER, NEVER, false);
        assertThatNullPointerException()
                .isThrownBy(() -> cache.restore(Arrays.asList(good, null)))
                .withMessageContaining("saved entry");
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        cache.restore(List.of(good, new SavedEntry<>(new byte[0], "1", NEVER, NEVER, NEVER, false))));
        assertThat(cache.count()).isZero();
    }

    @Test
    void saveKeepsEveryKeyWhileWritersReplaceTheEntries() throws InterruptedException {
        Cache<Integer, Integer> cache =
                build(withoutListener(this.<Integer, Integer>builder()).maximumSize(5000));
        fill(cache, 0, 8);
        AtomicBoolean isDone = new AtomicBoolean();
        Thread writer = new Thread(() -> {
            // Each write shortens the deadline, and so makes a new entry.
            for (int write = Integer.MAX_VALUE; !isDone.get(); write--) {
                cache.set(write % 8, write, ms(write));
            }
        });
        writer.start();
        try {
            for (int round = 0; round < 20_000; round++) {
                List<SavedEntry<Integer, Integer>> saved = cache.save();
                assertThat(saved.size()).isEqualTo(8);
                saved.forEach(
                        entry -> assertThat(entry.deadline()).isEqualTo(entry.hasOwnLimit() ? entry.value() : NEVER));
            }
        } finally {
            isDone.set(true);
            writer.join();
        }
    }

    /** Users keep these forms, so every later release must read them. */
    @Test
    void formatOneIsReadAndWritten() throws Exception {
        List<SavedEntry<String, String>> entries = List.of(new SavedEntry<>("a", "1", NEVER, 2, 1, true));
        String json = """
                [{"key":"a","value":"1","deadline":9223372036854775807,"idleDeadline":2,"refreshAt":1,"hasOwnLimit":true}]""";
        assertThat(new ObjectMapper().writeValueAsString(entries)).isEqualTo(json);
        assertThat(new ObjectMapper().readValue(json, new TypeReference<List<SavedEntry<String, String>>>() {}))
                .isEqualTo(entries);
        byte[] serialized = Base64.getMimeDecoder().decode("""
                rO0ABXNyABRkZXYubGFwc2UuU2F2ZWRFbnRyeQAAAAAAAAAAAgAGSgAIZGVhZGxpbmVaAAtoYXNPd25MaW1pdEoADGlkbGVE
                ZWFkbGluZUoACXJlZnJlc2hBdEwAA2tleXQAEkxqYXZhL2xhbmcvT2JqZWN0O0wABXZhbHVlcQB+AAF4cH//////////AQAA
                AAAAAAACAAAAAAAAAAF0AAFhdAABMQ==""");
        assertThat(new ObjectInputStream(new ByteArrayInputStream(serialized)).readObject())
                .isEqualTo(entries.get(0));
    }
}
