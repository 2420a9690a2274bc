/**
 * Work on threads other than the caller's: the {@code Reaper}, which frees expired entries; the {@code
 * RemovalDispatcher}, which delivers notifications to the listener; and the {@code SharedThreads} that they run on. It
 * knows a cache only as a {@code Reapable}.
 */
@NullMarked
package dev.lapse.engine.background;

import org.jspecify.annotations.NullMarked;
