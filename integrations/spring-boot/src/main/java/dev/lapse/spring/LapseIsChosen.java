package dev.lapse.spring;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Matches unless the application is configured for another cache. {@link StartupCheck} finds any conflict. */
final class LapseIsChosen extends SpringBootCondition {
    private static final String JCACHE_PROVIDER = "javax.cache.spi.CachingProvider";

    @Override
    public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
        Environment environment = context.getEnvironment();
        ListableBeanFactory beans = requireNonNull(context.getBeanFactory());
        if (!chosenType(environment).isEmpty()) {
            return ConditionOutcome.noMatch("spring.cache.type is set");
        }
        List<String> others = new ArrayList<>();
        OtherCacheSetting.findAll(beans, environment).forEach(setting -> others.add(setting.description()));
        if (!LapseProperties.existIn(environment)
                && CaffeineOptions.specIn(environment).isBlank()) {
            others.addAll(cachesWithOwnFiles(context, beans));
        }
        return others.isEmpty()
                ? ConditionOutcome.match("no other cache is configured")
                : ConditionOutcome.noMatch("another cache is configured by " + others);
    }

    static String chosenType(Environment environment) {
        return environment.getProperty("spring.cache.type", "").strip();
    }

    /**
     * Names the caches that Boot would choose, and whose limits may be in a file that Spring does not read. They may as
     * well serve only Hibernate or a cluster, so any setting for Lapse overrules them.
     */
    private static List<String> cachesWithOwnFiles(ConditionContext context, ListableBeanFactory beans) {
        List<String> found = new ArrayList<>(BootTypes.beanNames(
                beans,
                "javax.cache.CacheManager",
                "com.hazelcast.core.HazelcastInstance",
                "com.hazelcast.config.Config"));
        ClassLoader loader = context.getClassLoader();
        BootTypes.present(beans, JCACHE_PROVIDER)
                .flatMap(type -> ServiceLoader.load(type, loader).stream())
                .map(provider -> provider.type().getName())
                .filter(name -> !name.startsWith("dev.lapse."))
                .forEach(found::add);
        if (ClassUtils.isPresent("com.hazelcast.spring.cache.HazelcastCacheManager", loader)) {
            found.add("hazelcast-spring");
        }
        return found;
    }
}
