package dev.lapse.spring;

import java.util.Collection;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.interceptor.CacheOperationSource;

/** Finds the caches that an application's annotations name, before any of them is used. Stateless. */
final class AnnotatedCaches {
    private AnnotatedCaches() {}

    /** Returns a new set of the names on the singletons that have been created. */
    static Set<String> namesIn(ConfigurableListableBeanFactory beans) {
        Set<String> names = new TreeSet<>();
        for (CacheOperationSource source : beans.getBeanProvider(CacheOperationSource.class)) {
            for (String beanName : beans.getSingletonNames()) {
                Object bean = beans.getSingleton(beanName);
                if (bean != null && AopUtils.isAopProxy(bean)) {
                    Class<?> type = AopUtils.getTargetClass(bean);
                    Stream.of(type.getMethods())
                            .map(method -> source.getCacheOperations(method, type))
                            .filter(Objects::nonNull)
                            .flatMap(Collection::stream)
                            .forEach(operation -> names.addAll(operation.getCacheNames()));
                }
            }
        }
        return names;
    }
}
