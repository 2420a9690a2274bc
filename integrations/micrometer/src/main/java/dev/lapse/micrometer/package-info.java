/** Reports a cache's statistics to Micrometer. */
@NullMarked
package dev.lapse.micrometer;

import org.jspecify.annotations.NullMarked;
