package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** The Actuator endpoint, which shows each cache's settings and figures, and no key or value. Thread-safe. */
@Endpoint(id = "lapse")
final class LapseEndpoint {
    private final ListableBeanFactory beans;

    /** Two endpoints with one id would fail start-up. */
    static final class IdIsFree implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            ListableBeanFactory all = requireNonNull(context.getBeanFactory());
            return Arrays.stream(all.getBeanDefinitionNames())
                    .map(name -> all.findAnnotationOnBean(name, Endpoint.class, false))
                    .noneMatch(endpoint -> endpoint != null && endpoint.id().equalsIgnoreCase("lapse"));
        }
    }

    LapseEndpoint(ListableBeanFactory beans) {
        this.beans = beans;
    }

    /** Has the shape of Boot's {@code caches} endpoint. */
    @ReadOperation
    public Map<String, Object> caches() {
        Map<String, Object> managers = new LinkedHashMap<>();
        beans.getBeansOfType(LapseCacheManager.class).forEach((beanName, manager) -> {
            Map<String, Object> caches = new LinkedHashMap<>();
            manager.managedCaches().forEach(cache -> caches.put(cache.store.name, describe(cache)));
            managers.put(beanName, Map.of("caches", caches));
        });
        return OperationResponseBody.of(Map.of("cacheManagers", managers));
    }

    private static Map<String, Object> describe(ManagedCache managed) {
        Map<String, Object> settings = managed.settings.toMap();
        settings.replaceAll((name, value) -> value instanceof Number || value instanceof Boolean ? value : "" + value);
        Map<String, Object> description = new LinkedHashMap<>(Map.of("settings", settings));
        // A local cache reports its own maximum, which a customizer may have set.
        description.put("maximum", requireNonNullElse(managed.settings.maximumSize(), CacheSettings.DEFAULT_MAXIMUM));
        description.putAll(managed.store.figures());
        return description;
    }
}
