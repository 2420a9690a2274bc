/**
 * Makes Lapse the cache behind Spring's cache annotations. The caches are configured by the properties under
 * {@code lapse.defaults} and {@code lapse.caches}, and by {@link dev.lapse.spring.LapseCacheCustomizer} beans.
 */
@NullMarked
package dev.lapse.spring;

import org.jspecify.annotations.NullMarked;
