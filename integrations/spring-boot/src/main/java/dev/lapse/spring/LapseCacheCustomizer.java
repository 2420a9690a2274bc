package dev.lapse.spring;

import dev.lapse.CacheBuilder;

/** A bean of this type sees each cache's builder after the properties have been applied. Several go in their order. */
@FunctionalInterface
public interface LapseCacheCustomizer {
    /**
     * Called once for each cache. It must not use the cache manager.
     *
     * <p>The builder's functions get a method's result without any {@code Optional}, future or {@code Mono} around it,
     * and a {@code Flux} as a list. A null result comes as Spring's {@link org.springframework.cache.support.NullValue}, so
     * test a value with {@code instanceof} rather than casting it.
     */
    void customize(String cacheName, CacheBuilder<Object, Object> builder);
}
