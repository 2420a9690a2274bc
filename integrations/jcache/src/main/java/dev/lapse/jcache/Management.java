package dev.lapse.jcache;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.lang.management.ManagementFactory;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.management.CacheMXBean;
import javax.cache.management.CacheStatisticsMXBean;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.management.StandardMBean;

/**
 * Registers one cache's two beans with the platform's MBean server, and is the bean for its configuration. Any thread.
 */
final class Management implements CacheMXBean {
    private static final String CONFIGURATION = "CacheConfiguration";
    private static final String STATISTICS = "CacheStatistics";

    private final JCache<?, ?> cache;
    private final CompleteConfiguration<?, ?> configuration;
    private volatile boolean enabled;

    @GuardedBy("this")
    private final Set<String> registeredTypes = new HashSet<>();

    Management(JCache<?, ?> cache, CompleteConfiguration<?, ?> configuration) {
        this.cache = cache;
        this.configuration = configuration;
    }

    synchronized void enableManagement(boolean enable) {
        enabled = enable;
        setRegistered(CONFIGURATION, enable, () -> new StandardMBean(this, CacheMXBean.class, true));
    }

    synchronized void enableStatistics(boolean enable) {
        cache.statistics.setEnabled(enable);
        setRegistered(STATISTICS, enable, () -> new StandardMBean(cache.statistics, CacheStatisticsMXBean.class, true));
    }

    @GuardedBy("this")
    private void setRegistered(String type, boolean register, Supplier<StandardMBean> bean) {
        try {
            if (register && !cache.isClosed() && !registeredTypes.contains(type)) {
                ManagementFactory.getPlatformMBeanServer().registerMBean(bean.get(), nameOf(type));
                registeredTypes.add(type);
            } else if (!register && registeredTypes.remove(type)) {
                ManagementFactory.getPlatformMBeanServer().unregisterMBean(nameOf(type));
            }
        } catch (JMException failure) {
            // Managers with one URI and different class loaders give their beans the same names. The cache still works.
            UserCode.warn("The " + type + " bean of the cache " + cache.getName() + " could not be changed", failure);
        }
    }

    private ObjectName nameOf(String type) throws JMException {
        return new ObjectName("javax.cache:type=" + type + ",CacheManager="
                + safe(cache.getCacheManager().getURI().toString()) + ",Cache=" + safe(cache.getName()));
    }

    /** JCache has a dot replace each character that means something in a bean's name. */
    private static String safe(String text) {
        return text.replaceAll("[:=,*?\"\n]", ".");
    }

    @Override
    public String getKeyType() {
        return configuration.getKeyType().getName();
    }

    @Override
    public String getValueType() {
        return configuration.getValueType().getName();
    }

    @Override
    public boolean isReadThrough() {
        return configuration.isReadThrough();
    }

    @Override
    public boolean isWriteThrough() {
        return configuration.isWriteThrough();
    }

    @Override
    public boolean isStoreByValue() {
        return configuration.isStoreByValue();
    }

    @Override
    public boolean isStatisticsEnabled() {
        return cache.statistics.isEnabled();
    }

    @Override
    public boolean isManagementEnabled() {
        return enabled;
    }
}
