package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Kinds of cache that applications commonly build on Caffeine or Guava, each written with the public API alone. */
class ApplicationScenariosTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeClock clock = new FakeClock();

    private void pass(Duration time) {
        clock.advance(time.toMillis());
    }

    @Test
    void directoryLookupSurvivesAnOutageAndRemembersUnknownUsers() {
        Map<String, Set<String>> directory = new HashMap<>(Map.of("ada", Set.of("staff")));
        AtomicBoolean down = new AtomicBoolean();
        List<String> queries = new ArrayList<>();
        LoadingCache<String, Set<String>> roles = Cache.builder()
                .refreshAfter(MINUTE)
                .refreshWait(Duration.ofSeconds(5))
                .defaultTtl(MINUTE.multipliedBy(10))
                .absentTtl(Duration.ofSeconds(30))
                .executor(Runnable::run)
                .clock(clock)
                .build(user -> {
                    queries.add(user);
                    if (down.get()) {
                        throw new IOException("the directory is down");
                    }
                    return directory.get(user);
                });
        for (int read = 0; read < 2; read++) {
            assertThat(roles.get("ada")).containsExactly("staff");
            assertThat(roles.get("bob")).isNull();
        }
        assertThat(queries).containsExactly("ada", "bob");

        directory.putAll(Map.of("ada", Set.of("admin"), "bob", Set.of("guest")));
        pass(MINUTE);
        assertThat(roles.get("ada")).containsExactly("admin");
        assertThat(roles.get("bob")).containsExactly("guest");

        down.set(true);
        pass(MINUTE.multipliedBy(9));
        assertThat(roles.get("ada")).containsExactly("admin");
        pass(MINUTE);
        assertThatThrownBy(() -> roles.get("ada"))
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(IOException.class);
    }

    private record ResultKey(String table, int query) {}

    @Test
    void resultCacheIsBoundedInBytesAndReportsEachInterval() {
        Cache<ResultKey, byte[]> results = Cache.<ResultKey, byte[]>builder()
                .maximumWeight(1000, (key, bytes) -> bytes.length)
                .idleTimeout(MINUTE)
                .recordStats()
                .clock(clock)
                .build();
        ResultKey first = new ResultKey("orders", 1);
        ResultKey second = new ResultKey("orders", 2);
        ResultKey third = new ResultKey("stock", 1);
        results.set(first, new byte[400]);
        results.set(second, new byte[300]);
        assertThat(results.getAll(List.of(second, third))).containsOnlyKeys(second);
        CacheStats lastReport = results.stats();

        results.set(third, new byte[500]);
        assertThat(results.getAll(List.of(first, second, third))).containsOnlyKeys(second, third);
        assertThat(results.stats().minus(lastReport))
                .extracting(CacheStats::hits, CacheStats::misses, CacheStats::evictedWeight)
                .containsExactly(2L, 1L, 400L);
        assertThat(results.weight()).isEqualTo(800);

        results.asMap().keySet().removeIf(key -> key.table().equals("orders"));
        assertThat(results.weight()).isEqualTo(500);
        pass(MINUTE);
        assertThat(results.weight()).isZero();
    }

    @Test
    void loginCacheIsConfiguredByAStringAndKeepsOnlySuccesses() {
        Map<String, String> accounts = new HashMap<>(Map.of("ada:1", "Ada", "ada:2", "Ada", "bob:1", "Bob"));
        LoadingCache<String, String> logins = Cache.builder()
                .spec("maximumSize=10000, expireAfterAccess=10m")
                .recordStats()
                .clock(clock)
                .build(accounts::get);
        assertThat(logins.getAll(List.of("ada:1", "ada:2", "bob:1", "eve:1"))).isEqualTo(accounts);
        accounts.put("eve:1", "Eve");
        assertThat(logins.get("eve:1")).isEqualTo("Eve");

        accounts.clear();
        logins.cache().removeIf((credentials, name) -> credentials.startsWith("ada:"));
        pass(MINUTE.multipliedBy(9));
        assertThat(logins.getAll(List.of("ada:1", "ada:2", "bob:1"))).containsOnlyKeys("bob:1");
        pass(MINUTE);
        assertThat(logins.cache().asMap()).containsOnlyKeys("bob:1");
        logins.cache().removeAll(List.of("bob:1"));
        assertThat(logins.cache().count()).isZero();
    }

    /** A bucket of 10 tokens that gains one each second. It needs to be kept only until it is full again. */
    private record Bucket(Instant fullAt) {}

    @Test
    void rateLimiterKeepsEachBucketUntilItHasRefilled() {
        Cache<String, Bucket> buckets = Cache.<String, Bucket>builder()
                .expiresAt((client, bucket) -> bucket.fullAt())
                .clock(clock)
                .build();
        AtomicInteger allowed = new AtomicInteger();
        for (int second = 0; second < 60; second++) {
            Instant now = clock.instant();
            IntStream.range(0, 100)
                    .parallel()
                    .forEach(request -> buckets.asMap().compute("ada", (client, bucket) -> {
                        Instant fullAt = (bucket == null ? now : bucket.fullAt()).plusSeconds(1);
                        if (fullAt.isAfter(now.plusSeconds(10))) {
                            return bucket;
                        }
                        allowed.incrementAndGet();
                        return new Bucket(fullAt);
                    }));
            pass(Duration.ofSeconds(1));
        }
        assertThat(allowed).hasValue(10 + 59);
        pass(Duration.ofSeconds(9));
        assertThat(buckets.count()).isZero();
    }

    /** The matches of a query such as "a b" are built from the cached matches of "a". */
    private static String search(Cache<String, String> index, String query, List<String> computed) {
        return index.get(query, missing -> {
            computed.add(query);
            int space = query.lastIndexOf(' ');
            return space < 0 ? query : search(index, query.substring(0, space), computed) + query.substring(space + 1);
        });
    }

    @Test
    void searchCacheLoadsRecursivelyIsResizedAndWarmsItsSuccessor() {
        CacheBuilder<String, String> options = Cache.<String, String>builder().maximumSize(10);
        Cache<String, String> old = options.build();
        List<String> computed = new ArrayList<>();
        assertThat(search(old, "a b c", computed)).isEqualTo("abc");
        assertThat(search(old, "a d", computed)).isEqualTo("ad");
        assertThat(computed).containsExactly("a b c", "a b", "a", "a d");

        old.setMaximum(3);
        assertThat(old.asMap()).containsOnlyKeys("a b c", "a", "a d");

        Cache<String, String> next = options.build();
        old.hottest(2).keySet().forEach(query -> search(next, query, computed));
        assertThat(next.asMap()).containsOnlyKeys("a d", "a");
    }

    @Test
    void clientPoolClosesEachClientOnceNobodyUsesIt() {
        List<String> closed = new CopyOnWriteArrayList<>();
        AtomicInteger opened = new AtomicInteger();
        Cache<String, String> clients = Cache.<String, String>builder()
                .maximumSize(2)
                .idleTimeout(MINUTE)
                .onRelease((host, client) -> closed.add(client))
                .clock(clock)
                .build();
        try (Lease<String> slow = clients.lease("a", host -> host + opened.incrementAndGet())) {
            pass(MINUTE);
            clients.cleanUp();
            assertThat(clients.count()).isZero();
            try (Lease<String> fresh = clients.lease("a", host -> host + opened.incrementAndGet())) {
                // The first client has failed. Its user must not remove the client that has replaced it.
                assertThat(clients.asMap().remove("a", slow.value())).isFalse();
                assertThat(fresh.value()).isEqualTo("a2");
            }
            assertThat(closed).isEmpty();
        }
        assertThat(closed).containsExactly("a1");
        clients.close();
        clients.cleanUp();
        assertThat(closed).containsExactly("a1", "a2");
    }
}
