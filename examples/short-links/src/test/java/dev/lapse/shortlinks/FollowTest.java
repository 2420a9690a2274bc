package dev.lapse.shortlinks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class FollowTest extends ServiceFixture {
    @Test
    void linkExpiresOnTimeThoughItsRowIsStillStored() throws Exception {
        ada.create("x7", "/sale", 100);
        assertThat(statusAt(10, "x7")).isEqualTo(301);
        statements.set(0);
        assertThat(statusAt(50, "x7")).isEqualTo(301);
        assertThat(statements).hasValue(0);
        assertThat(service.links.cache.cache().count()).isOne();
        assertThat(statusAt(120, "x7")).isEqualTo(404);
        assertThat(statusAt(5, "q2")).isEqualTo(404);
        // The clock is now back before the deadline, so an entry that was hidden but not removed would reappear.
        assertThat(service.links.cache.cache().get("x7")).isNull();
        assertThat(storedCodes()).containsExactly("x7");
    }

    @Test
    void deadlineIsExactFromCacheAndDatabaseAlike() {
        for (int cacheSize : new int[] {1000, 0}) {
            restart(cacheSize, Duration.ZERO);
            now.set(0);
            ada.create("a" + cacheSize, "/sale", 100);
            assertThat(statusAt(99, "a" + cacheSize)).isEqualTo(301);
            assertThat(statusAt(100, "a" + cacheSize)).isEqualTo(404);
        }
    }

    @Test
    void linkThatExpiresWhileItLoadsIsNotServed() {
        ada.create("a", "/sale", 100);
        afterNextStatement.set(() -> now.set(100));
        assertThat(statusAt(99, "a")).isEqualTo(404);
    }

    @Test
    void browserCacheLifetimeNeverExceedsTheLinks() {
        ada.create("a", "https://example.org/caf\u00e9?q='1'&r=%20#top", HOUR);
        assertThat(ada.get("/a").header("Location")).isEqualTo("https://example.org/caf%C3%A9?q='1'&r=%20#top");
        assertThat(ada.get("/a").header("Cache-Control")).isEqualTo("max-age=60, must-revalidate");
        now.set(HOUR - 2999);
        assertThat(ada.send("HEAD", "/a", "").header("Cache-Control")).isEqualTo("max-age=2, must-revalidate");
        now.set(HOUR - 1);
        assertThat(ada.get("/a").header("Cache-Control")).isEqualTo("max-age=0, must-revalidate");
        now.set(HOUR);
        assertThat(ada.get("/a").header("Cache-Control")).isEqualTo("no-store");
        assertThat(ada.send("HEAD", "/a", "").status()).isEqualTo(404);
    }

    @Test
    void deleteThatRacesALoadLeavesNothingCached() {
        ada.create("a", "/sale", HOUR);
        AtomicInteger deletion = new AtomicInteger();
        afterNextStatement.set(() -> deletion.set(ada.delete("a").status()));
        assertThat(statusAt(0, "a")).as("the read that began first").isEqualTo(301);
        assertThat(deletion).hasValue(204);
        assertThat(statusAt(0, "a")).isEqualTo(404);
    }

    @Test
    void unknownCodeIsRememberedBrieflyAndCreatingItShowsAtOnce() {
        statements.set(0);
        assertThat(List.of(statusAt(0, "a"), statusAt(4999, "a"))).containsOnly(404);
        assertThat(statements).hasValue(1);
        statusAt(5000, "a");
        assertThat(statements).hasValue(2);
        ada.create("a", "/sale", HOUR);
        assertThat(statusAt(5000, "a")).isEqualTo(301);

        afterNextStatement.set(() -> ada.create("b", "/sale", HOUR));
        assertThat(List.of(statusAt(5000, "b"), statusAt(5000, "b"))).containsExactly(404, 301);
    }

    @Test
    void outageIsA503AndIsNotCached() throws Exception {
        ada.create("cached", "/sale", HOUR);
        ada.create("cold", "/sale", HOUR);
        statusAt(0, "cached");
        database.setReachable(false);
        assertThat(ada.get("/cold").error()).isEqualTo("503 the database is unavailable");
        assertThat(ada.create("new", "/sale", HOUR).status()).isEqualTo(503);
        assertThat(statusAt(0, "cached")).isEqualTo(301);
        database.setReachable(true);
        assertThat(await().atMost(Duration.ofSeconds(30)).until(() -> statusAt(0, "cold"), status -> status != 503))
                .isEqualTo(301);
    }

    @Test
    void linksAndOwnersSurviveARestart() {
        ada.create("a", "/sale", HOUR);
        restart(1000, Duration.ZERO);
        assertThat(ada.get("/a").header("Location")).isEqualTo("/sale");
        assertThat(ada.get("/api/links").codes()).containsExactly("a");
    }
}
