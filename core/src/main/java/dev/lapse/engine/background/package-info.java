/**
 * Work on threads other than the caller's: the {@code Reaper}, which frees expired entries; the {@code
 * RemovalDispatcher}, which has notifications delivered; and the {@code SharedThreads} that they run on. {@code Waits}
 * and {@code CallContext} keep threads from waiting for each other for ever. It knows a cache only as a {@code
 * Reapable}.
 */
@NullMarked
package dev.lapse.engine.background;

import org.jspecify.annotations.NullMarked;
