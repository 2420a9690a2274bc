/** Provides {@link dev.lapse.kernelclock.KernelClock}, a coarse clock that reads the time from the Linux kernel. */
@NullMarked
package dev.lapse.kernelclock;

import org.jspecify.annotations.NullMarked;
