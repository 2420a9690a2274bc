/**
 * The caches under test: how Lapse and each other cache is configured, and the one interface through which the
 * benchmarks call them.
 */
@NullMarked
package dev.lapse.benchmarks.caches;

import org.jspecify.annotations.NullMarked;
