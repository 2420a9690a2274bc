package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Lease;
import dev.lapse.LoggedWarnings;
import dev.lapse.Resource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which values are released, and when. */
@Timeout(60)
class ReleaseTest extends CacheFixture {
    private final Cache<String, Resource> cache = releasing(b -> b);
    private final Resource first = new Resource();
    private final Resource second = new Resource();
    private final Resource heavy = new Resource(11, Long.MAX_VALUE);
    private final Resource expired = new Resource(1, 0);

    private void assertReleases(int times, Resource... values) {
        cache.cleanUp();
        assertThat(values).extracting(Resource::releases).containsOnly(times);
    }

    @ParameterizedTest
    @ValueSource(strings = {"remove", "replace", "update", "expire", "evict", "clear", "close", "deadline"})
    void valueIsReleasedOnceHoweverItLeaves(String way) {
        cache.set("a", first, ms(100));
        assertReleases(0, first);
        switch (way) {
            case "remove" -> cache.remove("a");
            case "replace" -> cache.set("a", second);
            case "update" -> cache.update("a", old -> second);
            case "expire" -> clock.now = 100;
            case "evict" -> cache.set("b", new Resource(10, Long.MAX_VALUE));
            case "clear" -> cache.clear();
            case "close" -> cache.close();
            default -> cache.setDeadline("a", at(0));
        }
        assertReleases(1, first);
        assertReleases(0, second);
    }

    @Test
    void valueIsReleasedInTheBackgroundWithoutAListener() {
        Cache<String, Resource> quiet = releasing(b -> withReaper(withoutListener(b)));
        quiet.set("a", first, ms(1));
        clock.now = 1;
        soon().until(() -> first.releases() == 1);
    }

    @Test
    void writtenValueThatIsNeverStoredIsReleased() {
        Resource afterClose = new Resource();
        cache.set("a", heavy);
        cache.asMap().put("a", expired);
        cache.set("a", first, ms(0));
        cache.close();
        cache.set("a", second);
        cache.asMap().put("a", afterClose);
        assertReleases(1, heavy, expired, first, second, afterClose);
    }

    @Test
    void loadedValueThatIsNeverStoredIsReleased() {
        Resource afterClose = new Resource();
        cache.lease("heavy", key -> heavy).close();
        assertThat(cache.lease("expired", key -> expired)).isNull();
        cache.lease("a", key -> {
                    cache.set("a", second);
                    return first;
                })
                .close();
        assertReleases(1, heavy, expired, first);
        assertReleases(0, second);
        cache.close();
        cache.lease("a", key -> afterClose).close();
        assertReleases(1, second, afterClose);
    }

    @Test
    void refreshedValueThatLostToAWriteIsReleased() {
        Cache<String, Resource> refreshing =
                releasing(b -> b.defaultTtl(ms(100)).refreshAt(0.5).executor(Runnable::run));
        Resource written = new Resource();
        refreshing.set("a", first);
        clock.now = 50;
        refreshing
                .lease("a", key -> {
                    refreshing.set("a", written);
                    return second;
                })
                .close();
        assertReleases(1, first, second);
        assertReleases(0, written);
    }

    @Test
    void loadedValueIsReleasedIfTheWeigherThrows() {
        Resource negative = new Resource(-1, Long.MAX_VALUE);
        assertThatIllegalArgumentException().isThrownBy(() -> cache.lease("n", key -> negative));
        assertReleases(1, negative);
    }

    @Test
    void valueThatIsTurnedDownStaysTheCallers() {
        Resource negative = new Resource(-1, Long.MAX_VALUE);
        cache.set("a", first);
        assertThat(cache.setIfAbsent("a", second)).isFalse();
        assertThat(cache.setIfAbsent("a", first)).isFalse();
        assertThat(cache.setIfAbsent("b", heavy)).isFalse();
        assertThat(cache.asMap().putIfAbsent("a", second)).isSameAs(first);
        assertThat(cache.asMap().replace("b", second)).isNull();
        assertThat(cache.asMap().replace("a", heavy, second)).isFalse();
        assertThatIllegalArgumentException().isThrownBy(() -> cache.set("a", negative));
        assertReleases(0, first, second, heavy, negative);
        cache.close();
        assertThatIllegalStateException().isThrownBy(() -> cache.setIfAbsent("a", second));
        assertReleases(0, second);
        assertReleases(1, first);
    }

    @Test
    void writingTheSameInstanceAgainDoesNotReleaseIt() {
        cache.set("a", first, ms(100));
        cache.set("a", first, ms(50));
        cache.update("a", old -> old);
        cache.asMap().put("a", first);
        cache.setDeadline("a", at(100));
        clock.now = 100;
        cache.set("a", first);
        assertReleases(0, first);
        cache.set("a", first, ms(0));
        assertReleases(1, first);
    }

    @Test
    void instanceThatReturnsWhileItIsLeasedIsReleasedOnlyWhenItLeavesAgain() {
        cache.set("a", first);
        try (Lease<Resource> lease = cache.lease("a")) {
            cache.remove("a");
            cache.set("a", lease.value());
        }
        assertReleases(0, first);
        cache.remove("a");
        assertReleases(1, first);
    }

    @Test
    void updateThatRunsAgainReleasesOnlyWhatItDidNotStore() {
        Resource discarded = new Resource();
        Iterator<Resource> results = List.of(first, discarded, first).iterator();
        cache.update("a", old -> {
            Resource result = results.next();
            if (results.hasNext()) {
                cache.set("a", new Resource());
            }
            return result;
        });
        assertReleases(0, first);
        assertReleases(1, discarded);
    }

    @Test
    void updateKeepsTheOldValueUsableAndReleasesItOnce() {
        cache.set("a", first);
        cache.update("a", old -> {
            if (old != null) {
                cache.remove("a");
                assertReleases(0, old);
            }
            return old;
        });
        assertReleases(1, first);
    }

    @Test
    void mergeReleasesTheGivenValueUnlessItIsStored() {
        cache.asMap().merge("a", first, (old, given) -> old);
        cache.asMap().merge("a", second, (old, given) -> old);
        assertReleases(0, first);
        assertReleases(1, second);
    }

    @Test
    void oldValueIsReleasedBeforeTheLoaderRunsEvenIfTheExecutorIsStuck() {
        Cache<String, Resource> stuck = releasing(b -> b.defaultTtl(ms(100)).executor(task -> {}));
        List<Resource> opened = new ArrayList<>();
        Function<String, Resource> open = key -> {
            assertThat(opened).allMatch(old -> old.releases() == 1);
            opened.add(new Resource());
            return opened.get(opened.size() - 1);
        };
        for (int read = 0; read < 5; read++) {
            stuck.lease("a", open).close();
            clock.advance(100);
        }
        assertThat(opened).hasSize(5);
    }

    @Test
    void loaderWaitsForAReleaseThatIsRunningOnAnotherThread() throws Exception {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        Cache<String, Resource> slow = releasing(b -> b.onRelease((key, value) -> {
            begun.complete(null);
            mayEnd.get();
            value.release();
        }));
        slow.set("a", first);
        slow.remove("a");
        begun.get();
        Call<Resource> load = Call.blocked(() ->
                slow.lease("a", key -> first.releases() == 1 ? second : null).value());
        mayEnd.complete(null);
        assertThat(load.result()).isSameAs(second);
    }

    @Test
    void listenerSeesAValueBeforeItsRelease() {
        Cache<String, Resource> listened =
                releasing(b -> b.onRemoval((key, value, cause) -> notifications.add(key + value.releases())));
        listened.set("a", first);
        listened.remove("a");
        listened.cleanUp();
        assertThat(notifications).containsExactly("a0");
        assertReleases(1, first);
    }

    @Test
    void releaserMayUseTheCacheAndWhatItThrowsIsLogged() {
        AtomicReference<Cache<String, Resource>> self = new AtomicReference<>();
        self.set(releasing(b -> b.onRelease((key, value) -> {
            self.get().lease(key, same -> second).close();
            self.get().count();
            if (value == first) {
                throw new IOException("expected by the test");
            }
        })));
        try (LoggedWarnings log = new LoggedWarnings()) {
            self.get().set("a", first);
            self.get().remove("a");
            self.get().cleanUp();
            assertThat(log.failures()).singleElement().isInstanceOf(IOException.class);
        }
        assertThat(self.get().peek("a")).isSameAs(second);
    }
}
