/**
 * What the commands measure with: the workloads and their keys, the threads that run them, alternating rounds, heap
 * measurement, statistics and charts.
 */
@NullMarked
package dev.lapse.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
