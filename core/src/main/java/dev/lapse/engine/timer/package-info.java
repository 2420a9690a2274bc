/**
 * The timing wheel, which finds the timers that have come due without looking at the others. It knows an entry only as
 * a {@code Timer}, and has no lock, clock or thread of its own.
 */
@NullMarked
package dev.lapse.engine.timer;

import org.jspecify.annotations.NullMarked;
