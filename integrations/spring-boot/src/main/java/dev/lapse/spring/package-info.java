/** Lapse behind Spring's cache annotations, set up from the properties {@code lapse.defaults} and {@code lapse.caches}. */
@NullMarked
package dev.lapse.spring;

import org.jspecify.annotations.NullMarked;
