/**
 * The entry points of {@code benchmarks.jar}: the command line and the two JMH benchmarks. {@code docs/performance.md}
 * explains each command.
 *
 * <p>Each package uses only those after it: {@code replay}, {@code commands}, {@code harness}, {@code caches}.
 */
@NullMarked
package dev.lapse.benchmarks;

import org.jspecify.annotations.NullMarked;
