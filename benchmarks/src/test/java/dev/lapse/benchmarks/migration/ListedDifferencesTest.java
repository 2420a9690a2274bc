package dev.lapse.benchmarks.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.google.common.cache.CacheLoader.InvalidCacheLoadException;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.Loader;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Shows both sides of the differences in docs/migration.md that one thread can see, so that the page stays true. */
class ListedDifferencesTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final SharedClock clock = new SharedClock();
    private final Caffeine<Object, Object> caffeine =
            Caffeine.newBuilder().ticker(clock::nanos).executor(Runnable::run);
    private final CacheBuilder<Object, Object> lapse =
            Cache.builder().clock(clock).executor(Runnable::run);
    private final com.google.common.cache.CacheBuilder<Object, Object> guava =
            com.google.common.cache.CacheBuilder.newBuilder();

    @Test
    void setAlwaysStartsANewLifetime() {
        var theirs =
                caffeine.expireAfter(Expiry.creating((key, value) -> MINUTE)).build();
        var ours = lapse.defaultTtl(MINUTE).build();
        for (int value = 0; value < 2; value++) {
            theirs.put("a", value);
            ours.set("a", value);
            clock.advance(MINUTE.dividedBy(2));
        }
        assertThat(theirs.getIfPresent("a")).isNull();
        assertThat(ours.get("a")).isEqualTo(1);
    }

    @Test
    void valueThatHasAlreadyExpiredIsNotReturned() {
        var theirs = caffeine.expireAfter(Expiry.writing((key, value) -> Duration.ZERO))
                .build();
        var ours = lapse.expiresAt((key, value) -> Instant.EPOCH).build();
        assertThat(theirs.get("a", key -> 1)).isEqualTo(1);
        assertThat(ours.get("a", key -> 1)).isNull();
        assertThat(theirs.asMap().compute("b", (key, old) -> 1)).isEqualTo(1);
        assertThat(ours.asMap().compute("b", (key, old) -> 1)).isNull();
    }

    @Test
    void writeSoonAfterAnotherStartsAFullLifetime() {
        var theirs = caffeine.expireAfterWrite(MINUTE).build();
        var ours = lapse.defaultTtl(MINUTE).build();
        for (int value = 0; value < 2; value++) {
            theirs.put("a", value);
            ours.set("a", value);
            clock.advance(Duration.ofMillis(500));
        }
        clock.advance(MINUTE.minusSeconds(1));
        assertThat(theirs.getIfPresent("a")).isNull();
        assertThat(ours.get("a")).isEqualTo(1);
    }

    @Test
    void expiredEntryIsNeitherCountedNorAnEviction() {
        var theirs = caffeine.expireAfterWrite(MINUTE).recordStats().build();
        var ours = lapse.defaultTtl(MINUTE).recordStats().build();
        theirs.put("a", 1);
        ours.set("a", 1);
        clock.advance(MINUTE);
        assertThat(theirs.asMap().size()).isOne();
        assertThat(ours.asMap().size()).isZero();
        theirs.cleanUp();
        assertThat(theirs.stats().evictionCount()).isOne();
        assertThat(ours.stats().evictions()).isZero();
        assertThat(ours.stats().expirations()).isOne();
    }

    @Test
    void valueThatWasNeverStoredIsNotifiedInBothAndAlsoReleased() {
        List<String> events = new CopyOnWriteArrayList<>();
        caffeine.maximumSize(0).removalListener((key, value, cause) -> events.add("Caffeine notified"));
        caffeine.build().put("a", 1);
        var ours = lapse.maximumSize(0)
                .onRemoval((key, value, cause) -> events.add("Lapse notified"))
                .onRelease((key, value) -> events.add("Lapse released"))
                .build();
        ours.set("a", 1);
        ours.cleanUp();
        assertThat(events).containsExactly("Caffeine notified", "Lapse released", "Lapse notified");
    }

    @Test
    void readWithoutALoaderStartsNoRefresh() {
        var theirs = caffeine.refreshAfterWrite(MINUTE).build(key -> "new");
        var ours = lapse.refreshAfter(MINUTE).build(key -> "new");
        theirs.put("a", "old");
        ours.set("a", "old");
        clock.advance(MINUTE.multipliedBy(2));
        for (int read = 0; read < 2; read++) {
            assertThat(theirs.getIfPresent("a")).isEqualTo("new");
            assertThat(ours.cache().get("a")).isEqualTo("old");
        }
    }

    @Test
    void readThatStartsARefreshGetsTheNewValueOnlyWithRefreshWaitOrOnItsOwnThread() throws ExecutionException {
        com.google.common.base.Ticker ticker = new com.google.common.base.Ticker() {
            @Override
            public long read() {
                return clock.nanos();
            }
        };
        var theirs = guava.ticker(ticker)
                .refreshAfterWrite(MINUTE)
                .<String, String>build(com.google.common.cache.CacheLoader.from(key -> "new"));
        var sameThread = lapse.refreshAfter(MINUTE).build(key -> "new");
        var ours = lapse.executor(task -> new Thread(task).start()).build(key -> "new");
        var waiting = lapse.refreshWait(MINUTE).build(key -> "new");
        theirs.put("a", "old");
        List.of(sameThread, ours, waiting).forEach(cache -> cache.set("a", "old"));
        clock.advance(MINUTE.multipliedBy(2));
        assertThat(List.of(theirs.get("a"), sameThread.get("a"), ours.get("a"), waiting.get("a")))
                .containsExactly("new", "new", "old", "new");
    }

    @Test
    void failedRefreshIsNotRepeatedAtOnce() {
        AtomicInteger theirAttempts = new AtomicInteger();
        AtomicInteger ourAttempts = new AtomicInteger();
        var theirs = caffeine.refreshAfterWrite(MINUTE).<String, String>build(key -> fail(theirAttempts));
        var ours = lapse.refreshAfter(MINUTE).<String, String>build(key -> fail(ourAttempts));
        theirs.put("a", "old");
        ours.set("a", "old");
        clock.advance(MINUTE.multipliedBy(2));
        for (int read = 0; read < 2; read++) {
            assertThat(List.of(theirs.get("a"), ours.get("a"))).containsOnly("old");
        }
        assertThat(theirAttempts).hasValue(2);
        assertThat(ourAttempts).hasValue(1);
        assertThat(ours.refresh("a")).isCompletedExceptionally();
        assertThat(ourAttempts).hasValue(2);
    }

    private static String fail(AtomicInteger attempts) throws IOException {
        throw new IOException("attempt " + attempts.incrementAndGet());
    }

    @Test
    void rowThatWasNotAskedForIsNotStored() {
        Map<String, Integer> rows = Map.of("asked", 1, "extra", 2);
        var theirs = caffeine.build(CacheLoader.<String, Integer>bulk(keys -> rows));
        var ours = lapse.build(new Loader<String, Integer>() {
            @Override
            public Integer load(String key) {
                return rows.get(key);
            }

            @Override
            public Map<String, Integer> loadAll(Set<? extends String> keys) {
                return rows;
            }
        });
        assertThat(ours.getAll(List.of("asked"))).isEqualTo(theirs.getAll(List.of("asked")));
        assertThat(theirs.asMap()).containsOnlyKeys("asked", "extra");
        assertThat(ours.cache().asMap()).containsOnlyKeys("asked");
    }

    @Test
    void statisticsCountOtherCalls() {
        assertThat(caffeine.build().stats().hitCount()).isZero();
        assertThatIllegalStateException().isThrownBy(lapse.build()::stats);

        var theirs = caffeine.recordStats().build();
        var ours = lapse.recordStats().build();
        for (Map<Object, Object> map : List.of(theirs.asMap(), ours.asMap())) {
            map.compute("a", (key, old) -> 1);
            assertThat(map.get("a")).isEqualTo(1);
            map.computeIfAbsent("b", key -> null);
        }
        var expected = theirs.stats();
        assertThat(List.of(expected.hitCount(), expected.loadCount(), expected.loadFailureCount()))
                .containsExactly(0L, 2L, 1L);
        var actual = ours.stats();
        assertThat(List.of(actual.hits(), actual.loads(), actual.loadFailures()))
                .containsExactly(1L, 1L, 0L);
    }

    @Test
    void nullIsTreatedDifferentlyInSomeLookups() {
        Map<Object, Object> theirs = caffeine.build().asMap();
        Map<Object, Object> ours = lapse.build().asMap();
        assertThatNullPointerException().isThrownBy(() -> theirs.values().contains(null));
        assertThatNullPointerException().isThrownBy(() -> theirs.remove(null, null));
        assertThat(List.of(ours.values().contains(null), ours.remove(null, null)))
                .containsOnly(false);
        assertThat(guava.build().asMap().get(null)).isNull();
        assertThatNullPointerException().isThrownBy(() -> ours.get(null));
    }

    @Test
    void loadersResultsAreNotWrappedAsInGuava() {
        Loader<String, String> loader = key -> switch (key) {
            case "checked" -> throw new IOException();
            case "unchecked" -> throw new ArithmeticException();
            default -> null;
        };
        var theirs = guava.build();
        var ours = lapse.build(loader);
        assertThatThrownBy(() -> theirs.get(1, () -> loader.load("checked"))).isInstanceOf(ExecutionException.class);
        assertThatThrownBy(() -> ours.get("checked"))
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(() -> theirs.get(1, () -> loader.load("unchecked")))
                .isInstanceOf(UncheckedExecutionException.class);
        assertThatThrownBy(() -> ours.get("unchecked")).isInstanceOf(ArithmeticException.class);
        assertThatThrownBy(() -> theirs.get(1, () -> loader.load("absent")))
                .isInstanceOf(InvalidCacheLoadException.class);
        assertThat(ours.get("absent")).isNull();
    }

    @Test
    void writingTheSameInstanceAgainIsNotARemovalAsInGuava() {
        List<String> notified = new ArrayList<>();
        var theirs = guava.removalListener(removal -> notified.add("Guava")).build();
        var ours = lapse.onRemoval((key, value, cause) -> notified.add("Lapse")).build();
        for (int i = 0; i < 2; i++) {
            theirs.put("a", MINUTE);
            ours.set("a", MINUTE);
        }
        ours.cleanUp();
        assertThat(notified).containsExactly("Guava");
    }
}
