/**
 * Implements the near cache. <b>This package is not API</b>: it is public only for {@code dev.lapse.redis} and for the
 * Spring starter of the same version. Read it in this order:
 *
 * <ol>
 *   <li>{@code TrackedCache} implements {@code NearCache}. Its steps are asynchronous, and {@code CallingThread} makes
 *       blocking calls of them.
 *   <li>{@code Copies} holds the local copies, and fetches those that are missing.
 *   <li>{@code SharedLoads} lets callers share a load, {@code Loads} calls the loader, and {@code KeyLoad} takes one
 *       key through the steps around that.
 *   <li>{@code Writes} makes the changes. Until the server has confirmed one, it is in the {@code WriteQueue} or among
 *       the {@code FailedWrites}, and no read gives the key's old value.
 *   <li>{@code Keyspace} defines the stored format and the commands that write it, and {@code Reads} reads it.
 *   <li>{@code CommandRouter} sends each command to the server that the {@code Topology} names for its key.
 * </ol>
 *
 * <p>The rest exists once for each Lettuce client, in a {@code SharedClient}:
 *
 * <ol>
 *   <li>{@code ServerConnections} opens a {@code ServerConnection} to each server, and sends the heartbeats.
 *   <li>{@code Subscribers} passes each invalidation to the caches that it concerns.
 *   <li>{@code TrackingSession} is a period in which a connection is known to report every change. A copy is served
 *       only while the session in which it was requested lasts.
 * </ol>
 */
@NullMarked
package dev.lapse.redis.engine;

import org.jspecify.annotations.NullMarked;
