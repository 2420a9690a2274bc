package dev.lapse.spring;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.slf4j.LoggerFactory;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Starts applications whose caches are on a fake clock, and stops them after each test. */
abstract class ApplicationFixture {
    static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    final AtomicReference<Instant> now = new AtomicReference<>(START);
    private final List<ConfigurableApplicationContext> started = new ArrayList<>();
    Map<String, Object> variables = Map.of();

    /** What the starter has logged. */
    final List<String> warnings = new CopyOnWriteArrayList<>();

    /** Has all of Boot's auto-configuration except the database's, which is slow to start. */
    @EnableAutoConfiguration(
            excludeName = {
                "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
                "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
            })
    @EnableCaching
    static class Shop {}

    /** Has only the starter's auto-configuration and none of Boot's, so that it starts quickly. */
    @EnableCaching
    @ImportAutoConfiguration(LapseAutoConfiguration.class)
    static class MinimalApp {}

    SpringApplicationBuilder app(Class<?>... sources) {
        StandardEnvironment environment = new StandardEnvironment();
        String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        environment.getPropertySources().replace(name, new SystemEnvironmentPropertySource(name, variables));
        LapseCacheCustomizer clock = (cache, builder) -> builder.clock(now::get);
        return new SpringApplicationBuilder(sources)
                .web(WebApplicationType.NONE)
                .environment(environment)
                .properties("spring.main.banner-mode=off", "logging.level.root=off")
                .initializers(context -> context.getBeanFactory().registerSingleton("fakeClock", clock))
                .initializers(context -> recordWarnings());
    }

    private void recordWarnings() {
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                warnings.add(event.getFormattedMessage());
            }
        };
        appender.start();
        for (String name : List.of("dev.lapse.spring", "dev.lapse.redis")) {
            Logger logger = (Logger) LoggerFactory.getLogger(name);
            logger.detachAndStopAllAppenders();
            logger.addAppender(appender);
            logger.setAdditive(false);
            logger.setLevel(Level.WARN);
        }
    }

    static Duration lifetime(CacheManager manager, String name) {
        manager.getCache(name).put("key", "value");
        return Duration.between(START, nativeCache(manager, name).entry("key").deadline());
    }

    ConfigurableApplicationContext start(SpringApplicationBuilder app, String... properties) {
        ConfigurableApplicationContext context = app.properties(properties).run();
        started.add(context);
        return context;
    }

    CacheManager manager(String... properties) {
        return start(app(MinimalApp.class), properties).getBean(CacheManager.class);
    }

    void advance(Duration time) {
        now.updateAndGet(instant -> instant.plus(time));
    }

    @SuppressWarnings("unchecked")
    static dev.lapse.Cache<Object, Object> nativeCache(CacheManager manager, String name) {
        return (dev.lapse.Cache<Object, Object>) manager.getCache(name).getNativeCache();
    }

    @AfterEach
    void stop() throws Exception {
        started.forEach(ConfigurableApplicationContext::close);
    }
}
