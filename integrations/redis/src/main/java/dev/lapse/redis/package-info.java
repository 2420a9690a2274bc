/**
 * A {@link dev.lapse.redis.NearCache} keeps local copies of keys in Redis or Valkey.
 *
 * <p>Inside, from the top: {@code TrackedCache} holds the copies; {@code Keyspace} has the commands; {@code Servers}
 * sends each to the server that a {@code Topology} names, over a {@code Link}. A copy is served only during the {@code
 * Term} of the link in which it was asked for.
 */
@NullMarked
package dev.lapse.redis;

import org.jspecify.annotations.NullMarked;
