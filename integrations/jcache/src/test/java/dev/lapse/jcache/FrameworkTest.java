package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.grid.jcache.Bucket4jJCache;
import java.net.URI;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.CacheManager;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.jcache.JCacheCacheManager;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Spring and Bucket4j, which know Lapse only as a JCache provider. */
class FrameworkTest extends ManagerFixture {
    private static final AtomicInteger RUNS = new AtomicInteger();

    @EnableCaching
    static class Prices {
        @Cacheable(cacheNames = "prices", sync = true)
        public Integer price(String item) {
            int run = RUNS.incrementAndGet();
            return item.equals("unknown") ? null : run;
        }

        @CacheEvict("prices")
        public void changed(String item) {}
    }

    @Test
    void springCachesInADeclaredCache() throws Exception {
        Properties settings = new Properties();
        settings.setProperty("lapse.caches.prices.maximum-size", "10");
        CacheManager declared = provider.getCacheManager(URI.create("shop"), null, settings);
        try (var context = new AnnotationConfigApplicationContext()) {
            context.registerBean(JCacheCacheManager.class, () -> new JCacheCacheManager(declared));
            context.register(Prices.class);
            context.refresh();
            Prices prices = context.getBean(Prices.class);
            onThreads(4, thread -> assertThat(prices.price("tea")).isOne());
            onThreads(4, thread -> assertThat(prices.price("unknown")).isNull());
            prices.changed("tea");
            assertThat(prices.price("tea")).isEqualTo(3);
        }
    }

    @Test
    void bucket4jLetsExactlyTheCapacityThrough() throws Exception {
        Cache<String, byte[]> cache = cache(c -> {});
        ProxyManager<String> buckets =
                Bucket4jJCache.entryProcessorBasedBuilder(cache).build();
        BucketConfiguration limit = BucketConfiguration.builder()
                .addLimit(bandwidth -> bandwidth.capacity(1000).refillIntervally(1000, Duration.ofDays(1)))
                .build();
        AtomicInteger allowed = new AtomicInteger();
        onThreads(
                8,
                thread -> IntStream.range(0, 1000)
                        .filter(request -> buckets.getProxy("client" + request % 2, () -> limit)
                                .tryConsume(1))
                        .forEach(request -> allowed.incrementAndGet()));
        assertThat(allowed).hasValue(2000);
    }
}
