/**
 * Reports a cache's statistics to Micrometer, through {@link dev.lapse.micrometer.LapseCacheMetrics} or {@link
 * dev.lapse.micrometer.NearCacheMetrics}.
 */
@NullMarked
package dev.lapse.micrometer;

import org.jspecify.annotations.NullMarked;
