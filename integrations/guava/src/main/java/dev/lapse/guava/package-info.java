/** Provides {@link dev.lapse.guava.CacheBuilder}, which builds Guava's {@code Cache} and {@code LoadingCache} on Lapse. */
@NullMarked
package dev.lapse.guava;

import org.jspecify.annotations.NullMarked;
