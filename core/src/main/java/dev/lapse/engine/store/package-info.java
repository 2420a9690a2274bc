/**
 * The entries and everything that must change with them: the segments, the capacity, the exact count and the tag index.
 * Only this package takes a segment's lock. It knows a load only as a {@code Placeholder}, which
 * {@code Claims} puts in force.
 *
 * <p>{@code Store} assembles the parts. {@code Reader} has the one read path and {@code Writer} the write paths. The
 * overview in {@code dev.lapse.engine} has the protocol that they follow.
 */
@NullMarked
package dev.lapse.engine.store;

import org.jspecify.annotations.NullMarked;
