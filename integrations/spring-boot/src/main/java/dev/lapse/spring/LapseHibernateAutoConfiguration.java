package dev.lapse.spring;

import dev.lapse.jcache.LapseCachingProvider;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.annotation.RegisterReflection;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Applies the {@code lapse.*} properties to Hibernate's regions, whichever cache manager Spring uses. It has no
 * condition on properties, so that they can still be changed after ahead-of-time processing.
 */
@AutoConfiguration
@ConditionalOnClass({LapseCachingProvider.class, JCacheRegionFactory.class, AbstractEntityManagerFactoryBean.class})
@RegisterReflection(
        classes = RegionFactoryInstaller.Factory.class,
        memberCategories = MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS)
final class LapseHibernateAutoConfiguration {
    @Bean("dev.lapse.spring.regionFactoryInstaller")
    static RegionFactoryInstaller regionFactoryInstaller(Environment environment) {
        return new RegionFactoryInstaller(environment);
    }

    @Bean("dev.lapse.spring.hibernateRegions")
    StartedRegions hibernateRegions(ApplicationContext context) {
        return new StartedRegions(context);
    }
}
