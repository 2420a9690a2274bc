/**
 * One class for each command of {@code benchmarks.jar} except {@code replay}. A command checks its options, runs the
 * harness and prints a table.
 */
@NullMarked
package dev.lapse.benchmarks.commands;

import org.jspecify.annotations.NullMarked;
