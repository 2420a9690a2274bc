package dev.lapse.spring;

/**
 * Tells which cache names belong to Hibernate's second-level cache. There is a bean of this type only if Hibernate and
 * {@code lapse-jcache} are on the class path. The answers are right once all singletons have been created.
 */
interface HibernateRegions {
    /** Returns whether Hibernate keeps its regions in Lapse, so that {@code lapse.*} properties reach them. */
    boolean areOnLapse();

    /** Returns whether the name, as it is written after {@code lapse.caches.}, names one of those regions. */
    boolean contains(String cacheName);
}
