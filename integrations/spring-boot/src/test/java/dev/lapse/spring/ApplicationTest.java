package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Tests whole applications, with all of Boot's auto-configuration. */
class ApplicationTest extends ApplicationFixture {
    private final HttpClient client = HttpClient.newHttpClient();
    private ConfigurableApplicationContext server;

    @EnableAutoConfiguration
    @EnableCaching
    static class Shop {}

    static class OwnManager {
        @Bean
        CacheManager mine() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class OwnLapseManager {
        @Bean
        CacheManager localCacheManager() {
            return new LapseCacheManager((name, builder) -> builder.maximumSize(5));
        }
    }

    static class OwnResolver implements CachingConfigurer {
        @Bean
        @Override
        public CacheResolver cacheResolver() {
            return invocation -> List.of();
        }
    }

    private void serve(Class<?>... sources) {
        server = start(
                app(sources).web(WebApplicationType.SERVLET),
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                "management.endpoints.web.exposure.include=metrics,caches",
                "lapse.caches.early.ttl=1h",
                "lapse.defaults.ttl=60s");
    }

    private String actuator(String path) throws Exception {
        URI uri = URI.create(
                "http://127.0.0.1:" + server.getEnvironment().getProperty("local.server.port") + "/actuator/" + path);
        var response = client.send(HttpRequest.newBuilder(uri).build(), BodyHandlers.ofString());
        assertThat(response.statusCode()).as(path).isEqualTo(200);
        return response.body();
    }

    private double metric(String query) throws Exception {
        var measurements = (List<?>) JsonParserFactory.getJsonParser()
                .parseMap(actuator("metrics/" + query))
                .get("measurements");
        return ((Number) ((Map<?, ?>) measurements.get(0)).get("value")).doubleValue();
    }

    @Test
    void runsOnTheBootVersionThatTheBuildSelects() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("boot.version"));
    }

    @Test
    void actuatorShowsCachesCreatedAtStartUpAndLater() throws Exception {
        serve(Shop.class, Books.class);
        assertThat(metric("cache.size?tag=cache:early")).isZero();
        assertThat(actuator("caches")).contains("early").doesNotContain("books");
        Books books = server.getBean(Books.class);
        books.sync("expiring", () -> "1");
        advance(Duration.ofSeconds(30));
        books.put("a", "2");
        books.put("b", "3");
        books.plain("a", () -> "reloaded");
        books.mono("b", () -> "reloaded").block();
        advance(Duration.ofSeconds(30));
        String tags = "?tag=cache:books&tag=name:books&tag=cache.manager:cacheManager";
        assertThat(metric("cache.size" + tags)).isEqualTo(2);
        assertThat(metric("cache.puts" + tags)).isEqualTo(3);
        assertThat(metric("cache.gets" + tags + "&tag=result:hit")).isEqualTo(2);
        assertThat(metric("cache.gets" + tags + "&tag=result:miss")).isEqualTo(1);
        assertThat(metric("cache.expirations" + tags)).isEqualTo(1);
        assertThat(metric("cache.evictions" + tags)).isZero();
        assertThat(metric("cache.load" + tags + "&tag=result:success")).isEqualTo(1);
        assertThat(metric("cache.load.duration" + tags)).isPositive();
        assertThat(actuator("caches")).contains("books");
    }

    @Test
    void applicationsOwnLapseManagerGetsMetricsToo() throws Exception {
        serve(Shop.class, OwnLapseManager.class, Books.class);
        server.getBean(Books.class).put("a", "1");
        assertThat(metric("cache.size?tag=cache.manager:local")).isEqualTo(1);
    }

    @Test
    void backsOffForTheApplicationsOwnChoice() {
        assertThat(start(app(Shop.class, OwnManager.class)).getBeanNamesForType(CacheManager.class))
                .containsExactly("mine");
        assertThat(start(app(Shop.class, OwnResolver.class)).getBeanNamesForType(CacheManager.class))
                .isEmpty();
        assertThat(start(app(Shop.class), "spring.cache.type=none").getBean(CacheManager.class))
                .isInstanceOf(NoOpCacheManager.class);
    }
}
