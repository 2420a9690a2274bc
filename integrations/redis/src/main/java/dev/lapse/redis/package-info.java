/** Provides {@link dev.lapse.redis.NearCache}, which keeps local copies of values stored in Redis or Valkey. */
@NullMarked
package dev.lapse.redis;

import org.jspecify.annotations.NullMarked;
