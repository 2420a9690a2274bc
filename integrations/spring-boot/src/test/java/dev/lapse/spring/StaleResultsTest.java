package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** Tests that no method's result outlives a change that was made while the method ran. */
class StaleResultsTest extends ApplicationFixture {
    private final AtomicReference<Runnable> whileStoring = new AtomicReference<>(() -> {});
    private Books books;
    private Slow slow;
    private CacheManager manager;

    @CacheConfig(cacheNames = "books")
    static class Slow {
        @Cacheable(key = "#key")
        public CompletableFuture<Object> find(String key, CompletableFuture<Object> source) {
            return source;
        }

        @Cacheable(key = "#key", unless = "#result == 'unwanted'")
        public Object findUnless(String key, Object value) {
            return value;
        }

        @CachePut(key = "#key")
        public Object save(String key, Callable<Object> source) throws Exception {
            return source.call();
        }

        @CachePut(key = "#key")
        public CompletableFuture<Object> saveLater(String key, CompletableFuture<Object> source) {
            return source;
        }

        @Cacheable(key = "#key", cacheResolver = "keeping")
        public Object findInKept(String key, Callable<Object> source) throws Exception {
            return source.call();
        }

        @CachePut(key = "#key", cacheResolver = "keeping")
        public Object saveInKept(String key, Object value) {
            return value;
        }
    }

    static class KeepingResolver {
        @Bean
        CacheResolver keeping(CacheManager manager) {
            List<Cache> kept = List.of(manager.getCache("books"));
            return invocation -> kept;
        }
    }

    private void startBooks() {
        LapseCacheCustomizer hook = (name, builder) -> builder.expiresAt((key, value) -> {
            whileStoring.getAndSet(() -> {}).run();
            return null;
        });
        var context = start(app(MinimalApp.class, Books.class, Slow.class, KeepingResolver.class)
                .initializers(starting -> starting.getBeanFactory().registerSingleton("hook", hook)));
        books = context.getBean(Books.class);
        slow = context.getBean(Slow.class);
        manager = context.getBean(CacheManager.class);
    }

    private Object cached(String key) {
        return nativeCache(manager, "books").peek(key);
    }

    private static Object after(Runnable change, Object result) {
        CompletableFuture.runAsync(change).join();
        return result;
    }

    @ParameterizedTest
    @EnumSource
    void changeOnAnotherThreadWins(Kind kind) throws Exception {
        startBooks();
        assertThat(kind.call(books, "a", () -> after(() -> books.evict("a"), "stale")))
                .isEqualTo("stale");
        assertThat(cached("a")).isNull();
        kind.call(books, "a", () -> after(books::clear, "stale"));
        assertThat(cached("a")).isNull();
        kind.call(books, "a", () -> after(() -> books.put("a", "put"), "stale"));
        assertThat(cached("a")).isEqualTo("put");
        kind.call(books, "b", () -> after(() -> books.evict("another"), "kept"));
        assertThat(cached("b")).isEqualTo("kept");
    }

    @Test
    void eachFutureIsMatchedWithItsOwnMiss() {
        startBooks();
        CompletableFuture<Object> earlier = new CompletableFuture<>();
        CompletableFuture<Object> later = new CompletableFuture<>();
        CompletableFuture<Object> first = slow.find("a", earlier);
        books.evict("a");
        CompletableFuture<Object> second = slow.find("a", later);
        earlier.complete("stale");
        assertThat(cached("a")).isNull();
        later.complete("fresh");
        assertThat(cached("a")).isEqualTo("fresh");
        assertThat(List.of(first.join(), second.join())).containsExactly("stale", "fresh");
    }

    @Test
    void secondSubscriptionCannotUndoAnEviction() {
        startBooks();
        Mono<Object> result = books.mono("a", () -> "stale");
        result.block();
        books.evict("a");
        result.block();
        assertThat(cached("a")).isNull();
    }

    @Test
    void putThatOverlapsAnotherChangeEvicts() throws Exception {
        startBooks();
        slow.save("a", () -> after(() -> books.put("a", "second"), "first"));
        assertThat(cached("a")).isNull();
        CompletableFuture<Object> source = new CompletableFuture<>();
        CompletableFuture<Object> saved = slow.saveLater("a", source);
        books.evict("a");
        source.complete("stale");
        assertThat(saved.join()).isEqualTo("stale");
        assertThat(cached("a")).isNull();
    }

    @Test
    void missWithoutAPutLeavesNoTrace() {
        startBooks();
        slow.findUnless("a", "unwanted");
        books.evict("a");
        books.put("a", "new");
        assertThat(cached("a")).isEqualTo("new");
    }

    @Test
    void evictionWinsAfterTheLogHasForgottenIt() throws Exception {
        startBooks();
        books.plain("a", () -> {
            books.evict("a");
            IntStream.range(0, 10_000).forEach(manager.getCache("books")::evict);
            return "stale";
        });
        assertThat(cached("a")).isNull();
        books.plain("a", () -> "fresh");
        assertThat(cached("a")).isEqualTo("fresh");
    }

    @Test
    void evictionBetweenTheCheckAndTheWriteWins() throws Exception {
        startBooks();
        whileStoring.set(() -> books.evict("a"));
        books.plain("a", () -> "stale");
        assertThat(cached("a")).isNull();
        whileStoring.set(books::clear);
        books.put("a", "stale");
        assertThat(cached("a")).isNull();
    }

    @Test
    void applicationsOwnPutAlwaysStores() throws Exception {
        startBooks();
        Cache kept = manager.getCache("books");
        assertThat(kept.get("a")).isNull();
        books.evict("a");
        kept.put("a", "first");
        assertThat(cached("a")).isEqualTo("first");
        books.clear();
        books.plain("a", () -> {
            kept.put("a", "second");
            return "stale";
        });
        assertThat(cached("a")).isEqualTo("second");
        assertThat(kept).isEqualTo(manager.getCache("books")).isNotEqualTo(manager.getCache("other"));
    }

    @Test
    void resolverThatKeepsItsCacheIsSafeToo() throws Exception {
        startBooks();
        slow.findInKept("a", () -> after(() -> books.evict("a"), "stale"));
        assertThat(cached("a")).isNull();
        slow.findInKept("a", () -> "fresh");
        assertThat(cached("a")).isEqualTo("fresh");
        slow.saveInKept("a", "newer");
        assertThat(cached("a")).isIn("newer", null);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 64})
    void noThreadReadsAVersionThatWasEvictedBeforeItsCall(int threads) throws Exception {
        startBooks();
        List<Kind> kinds = List.of(Kind.values());
        AtomicInteger row = new AtomicInteger();
        AtomicInteger evicted = new AtomicInteger();
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        List<Future<?>> workers = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            workers.add(pool.submit(() -> {
                for (int call = 0; call < 30_000 / threads; call++) {
                    if (call % 4 == 0) {
                        int version = row.incrementAndGet();
                        books.evict("a");
                        evicted.accumulateAndGet(version, Math::max);
                    }
                    int least = evicted.get();
                    Object read = kinds.get(call % kinds.size()).call(books, "a", () -> {
                        int version = row.get();
                        LockSupport.parkNanos(1);
                        return version;
                    });
                    assertThat((int) read).isGreaterThanOrEqualTo(least);
                }
                return null;
            }));
        }
        pool.shutdown();
        for (Future<?> worker : workers) {
            worker.get();
        }
    }
}
