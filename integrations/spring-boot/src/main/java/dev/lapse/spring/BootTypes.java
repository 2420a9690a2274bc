package dev.lapse.spring;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Finds types by name, because an application may not have them, or they moved between Boot 3 and 4. Stateless. */
final class BootTypes {
    private BootTypes() {}

    /** Returns the names that a class of Boot's cache configuration has in Boot 3 and in Boot 4. */
    static String[] cacheType(String simpleName) {
        return new String[] {
            "org.springframework.boot.autoconfigure.cache." + simpleName,
            "org.springframework.boot.cache.autoconfigure." + simpleName
        };
    }

    /** Returns those of the named types that the application has. */
    static Stream<Class<?>> present(ListableBeanFactory beans, String... typeNames) {
        ClassLoader loader = classLoaderOf(beans);
        return Arrays.stream(typeNames)
                .filter(name -> ClassUtils.isPresent(name, loader))
                .map(name -> ClassUtils.resolveClassName(name, loader));
    }

    private static @Nullable ClassLoader classLoaderOf(ListableBeanFactory beans) {
        return beans instanceof ConfigurableBeanFactory factory
                ? factory.getBeanClassLoader()
                : ((ApplicationContext) beans).getClassLoader();
    }

    /** Returns the names of the beans that have one of the named types, without creating any. */
    static List<String> beanNames(ListableBeanFactory beans, String... typeNames) {
        return present(beans, typeNames)
                .flatMap(type ->
                        Arrays.stream(BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false)))
                .toList();
    }
}
