package dev.lapse.spring;

import dev.lapse.CacheBuilder;

/**
 * A callback that configures the builder of each cache. Declare it as a bean to set options that have no property:
 *
 * <pre>{@code
 * @Bean
 * LapseCacheCustomizer tokensExpire() {
 *     return (name, builder) ->
 *             builder.expiresAt((key, value) -> value instanceof Token token ? token.expiresAt() : null);
 * }
 * }</pre>
 *
 * <p>Customizers run after the {@code lapse.*} properties have been applied. Several customizers run in the order given
 * by {@link org.springframework.core.annotation.Order}. They do not apply to a cache that a property puts in Redis, or
 * while another cache is in use. Start-up then fails if one would set a limit that is lost. To find that out, it is
 * called with a builder that is discarded, and also with the name {@code *}.
 */
@FunctionalInterface
public interface LapseCacheCustomizer {
    /**
     * Configures one cache before it is built. This method may be called more than once for a cache, and must not use
     * the cache manager.
     *
     * <p>Functions given to the builder receive a cached method's result unwrapped from any {@code Optional}, future or
     * {@code Mono}, and receive a {@code Flux} as a list. A null result arrives as Spring's
     * {@link org.springframework.cache.support.NullValue}, so test a value with {@code instanceof} rather than casting
     * it.
     *
     * @param cacheName the name of the cache
     * @param builder the builder from which the cache will be built
     */
    void customize(String cacheName, CacheBuilder<Object, Object> builder);
}
