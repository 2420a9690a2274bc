package dev.lapse.spring;

import java.time.Duration;
import java.time.Instant;
import org.springframework.aot.AotDetector;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.properties.ConfigurationPropertiesBean;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Import;

/** An application for {@link PackagingTest}, which runs it in a JVM of its own. It prints what it finds. */
@EnableAutoConfiguration(
        excludeName = {
            "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
        })
@EnableCaching
@Import(PackagedApp.Prices.class)
public class PackagedApp {
    public static class Prices {
        private int calls;

        @Cacheable(cacheNames = "prices", sync = true)
        public int local(String item) {
            return ++calls;
        }

        @Cacheable("shared")
        public int shared(String item) {
            return ++calls;
        }
    }

    @SuppressWarnings("unchecked")
    public static void main(String[] arguments) {
        try (var context = SpringApplication.run(PackagedApp.class, arguments)) {
            Prices prices = context.getBean(Prices.class);
            System.out.println("aot: " + AotDetector.useGeneratedArtifacts());
            System.out.println(
                    "calls: " + prices.local("a") + prices.local("a") + prices.shared("a") + prices.shared("a"));
            Cache cache = context.getBean(CacheManager.class).getCache("prices");
            Instant deadline = ((dev.lapse.Cache<Object, ?>) cache.getNativeCache())
                    .entry("a")
                    .deadline();
            System.out.println("hours: "
                    + Duration.between(Instant.now(), deadline).plusMinutes(30).toHours());
            System.out.println("settings: "
                    + ConfigurationPropertiesBean.getAll(context).containsKey("dev.lapse.spring.settings"));
            System.out.println("endpoint: " + context.containsBean("dev.lapse.spring.endpoint"));
        }
    }
}
