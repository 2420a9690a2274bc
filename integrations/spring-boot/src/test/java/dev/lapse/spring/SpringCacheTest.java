package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueRetrievalException;
import org.springframework.cache.Cache.ValueWrapper;

/** Tests the parts of Spring's cache contract that the annotations do not exercise. */
class SpringCacheTest extends ApplicationFixture {
    private final Cache cache = new LapseCacheManager(
                    (name, builder) -> builder.clock(now::get).defaultTtl(Duration.ofSeconds(1)))
            .getCache("books");

    @Test
    void cachedNullDiffersFromAMiss() {
        cache.put("null", null);
        assertThat(cache.get("null").get()).isNull();
        assertThat(((ValueWrapper) cache.retrieve("null").join()).get()).isNull();
        assertThat(cache.get("null", String.class)).isNull();
        assertThat(cache.get("missing")).isNull();
        assertThat(cache.retrieve("missing")).isNull();
    }

    @Test
    void wrongTypeIsRejected() {
        cache.put("a", 1);
        assertThatIllegalStateException().isThrownBy(() -> cache.get("a", String.class));
    }

    @Test
    void loadersExceptionIsWrappedWithItsKey() {
        IOException failure = new IOException();
        assertThatThrownBy(() -> cache.get("a", () -> {
                    throw failure;
                }))
                .isInstanceOfSatisfying(
                        ValueRetrievalException.class,
                        thrown -> assertThat(thrown.getKey()).isEqualTo("a"))
                .cause()
                .isSameAs(failure);
        assertThat(cache.retrieve("a", () -> {
                    throw new IllegalStateException();
                }))
                .isCompletedExceptionally();
    }

    @Test
    void putIfAbsentKeepsALiveMappingEvenToNull() {
        assertThat(cache.putIfAbsent("a", null)).isNull();
        assertThat(cache.putIfAbsent("a", "second").get()).isNull();
        advance(Duration.ofSeconds(1));
        assertThat(cache.putIfAbsent("a", "third")).isNull();
        assertThat(cache.get("a", String.class)).isEqualTo("third");
    }

    @Test
    void onlyALiveMappingCountsAsPresent() {
        cache.put("a", null);
        cache.put("b", 1);
        assertThat(cache.evictIfPresent("a")).isTrue();
        assertThat(cache.evictIfPresent("a")).isFalse();
        assertThat(cache.invalidate()).isTrue();
        assertThat(cache.get("b")).isNull();
        cache.put("c", 1);
        advance(Duration.ofSeconds(1));
        assertThat(cache.invalidate()).isFalse();
    }
}
