/**
 * Provides {@link dev.lapse.redis.NearCache}, which keeps local copies of values stored in Redis or Valkey.
 *
 * <p>The implementation is not public. Read it in this order:
 *
 * <ol>
 *   <li>{@code TrackedCache} implements {@code NearCache}. Its steps are asynchronous, and {@code CallingThread} makes
 *       blocking calls of them.
 *   <li>{@code Copies} holds the local copies, and fetches those that are missing.
 *   <li>{@code SharedLoads} lets callers share a load, {@code Loads} calls the loader, and {@code KeyLoad} takes one
 *       key through the steps around that.
 *   <li>{@code Keyspace} defines the stored format, and the commands that read and write it.
 *   <li>{@code CommandRouter} sends each command to the server that the {@code Topology} names for its key.
 *   <li>{@code ServerConnections} opens a {@code ServerConnection} to each server, which receives invalidations and
 *       sends heartbeats.
 *   <li>{@code TrackingSession} is a period in which a connection is known to report every change. A copy is served
 *       only while the session in which it was requested lasts.
 * </ol>
 */
@NullMarked
package dev.lapse.redis;

import org.jspecify.annotations.NullMarked;
