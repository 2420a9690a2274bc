package dev.lapse.spring;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Every kind of cached method, all on one cache. Each method gets its result from an argument. */
@CacheConfig(cacheNames = "books")
class Books {
    @Cacheable(key = "#key")
    public Object plain(String key, Callable<Object> source) throws Exception {
        return source.call();
    }

    @Cacheable(key = "#key", sync = true)
    public Object sync(String key, Callable<Object> source) throws Exception {
        return source.call();
    }

    @Cacheable(key = "#key", sync = true)
    public Optional<Object> optional(String key, Callable<Object> source) throws Exception {
        return Optional.ofNullable(source.call());
    }

    @Cacheable(key = "#key")
    public CompletableFuture<Object> future(String key, Callable<Object> source) {
        return Mono.fromCallable(source).toFuture();
    }

    @Cacheable(key = "#key", sync = true)
    public CompletableFuture<Object> syncFuture(String key, Callable<CompletableFuture<Object>> source)
            throws Exception {
        return source.call();
    }

    @Cacheable(key = "#key")
    public Mono<Object> mono(String key, Callable<Object> source) {
        return Mono.fromCallable(source);
    }

    @Cacheable(key = "#key", sync = true)
    public Mono<Object> syncMono(String key, Callable<Object> source) {
        return Mono.fromCallable(source);
    }

    @Cacheable(key = "#key")
    public Flux<Object> flux(String key, List<Object> items) {
        return Flux.fromIterable(items);
    }

    @Cacheable(key = "#key", sync = true)
    public Flux<Object> syncFlux(String key, List<Object> items) {
        return Flux.fromIterable(items);
    }

    @CachePut(key = "#key")
    public Object put(String key, Object value) {
        return value;
    }

    @CacheEvict(key = "#key")
    public void evict(String key) {}

    @CacheEvict(key = "#key", beforeInvocation = true)
    public void evictBefore(String key) {}

    @CacheEvict(allEntries = true)
    public void clear() {}

    @CacheEvict(allEntries = true, beforeInvocation = true)
    public void clearBefore() {}
}
