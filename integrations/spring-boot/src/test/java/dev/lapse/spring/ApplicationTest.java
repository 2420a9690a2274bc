package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.micrometer.LapseCacheMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.NoOpCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Tests whole applications, with all of Boot's auto-configuration. */
class ApplicationTest extends ApplicationFixture {
    private final HttpClient client = HttpClient.newHttpClient();
    private ConfigurableApplicationContext server;
    private List<String> settings = List.of(
            "lapse.caches.early.ttl=1h",
            "lapse.caches.early.record-sizing=true",
            "lapse.caches.early.maximum-size=8",
            "lapse.caches.quiet.one.record-stats=false",
            "lapse.defaults.ttl=60s");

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
        serve("metrics,caches,configprops,prometheus,lapse", sources);
    }

    private void serve(String endpoints, Class<?>... sources) {
        server = start(
                app(sources).web(WebApplicationType.SERVLET).properties(settings.toArray(String[]::new)),
                "server.address=127.0.0.1",
                "server.port=0",
                "server.shutdown=immediate",
                endpoints.isEmpty() ? "unused=" : "management.endpoints.web.exposure.include=" + endpoints,
                "management.endpoint.configprops.show-values=always");
    }

    private HttpResponse<String> request(String method, String path) throws Exception {
        URI uri = URI.create(
                "http://127.0.0.1:" + server.getEnvironment().getProperty("local.server.port") + "/actuator/" + path);
        return client.send(
                HttpRequest.newBuilder(uri)
                        .method(method, BodyPublishers.noBody())
                        .build(),
                BodyHandlers.ofString());
    }

    private String actuator(String path) throws Exception {
        var response = request("GET", path);
        assertThat(response.statusCode()).as(path).isEqualTo(200);
        return response.body();
    }

    private static Object at(String json, String... path) {
        Object node = JsonParserFactory.getJsonParser().parseMap(json);
        for (String name : path) {
            node = ((Map<?, ?>) node).get(name);
        }
        return node;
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
        settings = List.of();
        serve(Shop.class, OwnLapseManager.class, Books.class);
        server.getBean(Books.class).put("a", "1");
        assertThat(metric("cache.size?tag=cache.manager:local")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "prometheus"})
    void endpointIsNotExposedUnlessListed(String endpoints) throws Exception {
        serve(endpoints, Shop.class);
        assertThat(request("GET", "lapse").statusCode()).isEqualTo(404);
    }

    @Test
    void endpointShowsSettingsAndFiguresButNoKeyOrValue() throws Exception {
        serve(Shop.class);
        for (int i = 0; i < 4; i++) {
            server.getBean(CacheManager.class).getCache("early").get("secret key", () -> "secret value");
        }
        String body = actuator("lapse");
        assertThat(body).doesNotContain("secret");
        Map<?, ?> caches = (Map<?, ?>) at(body, "cacheManagers", "cacheManager", "caches");
        Map<?, ?> early = (Map<?, ?>) caches.get("early");
        assertThat(early.get("settings")).isEqualTo(Map.of("maximum-size", 8, "ttl", "PT1H", "record-sizing", true));
        assertThat(List.<Object>of(early.get("count"), early.get("weight"), early.get("maximum"), early.get("hitRate")))
                .containsExactly(1, 1, 8, 0.75);
        assertThat(((Map<?, ?>) early.get("hitRateByMaximum")).get("16")).isEqualTo(0.75);
        assertThat(caches.get("quiet.one").toString()).contains("count=0").doesNotContain("hitRate");
        assertThat(request("DELETE", "lapse").statusCode()).isEqualTo(405);
        assertThat(request("POST", "lapse").statusCode()).isEqualTo(405);
    }

    @WebEndpoint(id = "lapse")
    static class OwnEndpoint {
        @ReadOperation
        public String read() {
            return "mine";
        }
    }

    @Test
    void applicationsOwnEndpointOfTheSameIdStays() throws Exception {
        serve(Shop.class, OwnEndpoint.class);
        assertThat(actuator("lapse")).isEqualTo("mine");
    }

    @Test
    void configpropsShowsTheSettings() throws Exception {
        serve(Shop.class);
        String beans = "application,beans,dev.lapse.spring.settings,properties";
        assertThat(at(actuator("configprops/lapse"), ("contexts," + beans).split(",")))
                .isEqualTo(Map.of(
                        "defaults",
                        Map.of("ttl", "PT1M"),
                        "caches",
                        Map.of(
                                "early",
                                Map.of("ttl", "PT1H", "recordSizing", true, "maximumSize", 8),
                                "quiet.one",
                                Map.of("recordStats", false)),
                        "onlyListedCaches",
                        false));
    }

    static class OwnMonitoredCache {
        @Bean
        Cache<String, String> links(MeterRegistry registry) {
            Cache<String, String> links =
                    Cache.<String, String>builder().recordStats().build();
            new LapseCacheMetrics(links, "links", Tags.empty()).bindTo(registry);
            return links;
        }
    }

    @Test
    void prometheusScrapesTheApplicationsOwnCacheBesideTheStarters() throws Exception {
        serve(Shop.class, OwnMonitoredCache.class, Books.class);
        server.getBean(Books.class).put("a", "1");
        assertThat(actuator("prometheus"))
                .contains(
                        "cache_size{cache=\"links\",cache_manager=\"none\",name=\"links\"} 0",
                        "cache_size{cache=\"early\",cache_manager=\"cacheManager\",name=\"early\"} 0",
                        "cache_size{cache=\"books\",cache_manager=\"cacheManager\",name=\"books\"} 1")
                .doesNotContain("quiet.one");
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
