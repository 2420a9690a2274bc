package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;

class NullsTest extends ApplicationFixture {
    private Books books(String... properties) {
        return start(
                        app(MinimalApp.class, Books.class, AnnotationsTest.TokenExpiryCustomizer.class)
                                .properties("lapse.defaults.ttl=1h"),
                        properties)
                .getBean(Books.class);
    }

    @ParameterizedTest
    @EnumSource
    void nullHasItsOwnLifetime(Kind kind) throws Exception {
        Books books = books("lapse.defaults.null-lifetime=5s");
        assertThat(kind.call(books, "null", () -> null)).isNull();
        kind.call(books, "value", () -> "kept");
        advance(Duration.ofMillis(4999));
        for (Kind reader : Kind.values()) {
            assertThat(reader.call(books, "null", () -> "reloaded")).isNull();
        }
        advance(Duration.ofMillis(1));
        assertThat(kind.call(books, "null", () -> "reloaded")).isEqualTo("reloaded");
        assertThat(kind.call(books, "value", () -> "reloaded")).isEqualTo("kept");
    }

    @ParameterizedTest
    @EnumSource
    void nullIsReturnedAndNotCachedIfNullsAreOff(Kind kind) throws Exception {
        Books books = books("lapse.defaults.cache-nulls=false");
        int[] calls = {0};
        assertThat(kind.call(books, "a", () -> ++calls[0] == 1 ? null : "called twice"))
                .isNull();
        assertThat(kind.call(books, "a", () -> "value")).isEqualTo("value");
        books.put("a", null);
        assertThat(kind.call(books, "a", () -> "after the put")).isEqualTo("after the put");
    }

    @ParameterizedTest
    @EnumSource
    void evictionDuringALoadOfNullWins(Kind kind) throws Exception {
        Books books = books("lapse.defaults.null-lifetime=5s");
        kind.call(books, "a", () -> {
            books.evict("a");
            return null;
        });
        assertThat(kind.call(books, "a", () -> "fresh")).isEqualTo("fresh");
    }

    @ParameterizedTest
    @EnumSource
    void nullFromARefreshDoesNotGetTheTtl(Kind kind) throws Exception {
        var context = start(
                app(MinimalApp.class, Books.class),
                "lapse.defaults.null-lifetime=5s",
                "lapse.defaults.refresh-after=1m");
        Books books = context.getBean(Books.class);
        kind.call(books, "a", () -> "old");
        advance(Duration.ofMinutes(1));
        assertThat(kind.call(books, "a", () -> null)).isNull();
        advance(Duration.ofSeconds(5));
        assertThat(kind.call(books, "a", () -> "new")).isEqualTo("new");
    }

    @Test
    void putIfAbsentGivesANullItsLifetime() {
        Cache cache = manager("lapse.defaults.null-lifetime=5s").getCache("a");
        assertThat(cache.putIfAbsent("a", null)).isNull();
        assertThat(cache.putIfAbsent("a", null).get()).isNull();
        advance(Duration.ofSeconds(5));
        assertThat(cache.get("a")).isNull();
    }
}
