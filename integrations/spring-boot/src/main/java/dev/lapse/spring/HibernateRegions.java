package dev.lapse.spring;

/**
 * Tells which cache names belong to Hibernate's second-level cache. There is a bean of this type only if Hibernate and
 * {@code lapse-jcache} are on the class path. It may be asked only once all singletons have been created.
 */
interface HibernateRegions {
    /** Returns whether the settings under {@code lapse.caches.<cacheName>} go to a region that Hibernate has in Lapse. */
    boolean contains(String cacheName);
}
