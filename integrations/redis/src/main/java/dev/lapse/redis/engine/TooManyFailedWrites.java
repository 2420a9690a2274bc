package dev.lapse.redis.engine;

import io.lettuce.core.RedisConnectionException;

/** Refuses a write, because it could be lost: a failure of it could no longer be remembered. */
@SuppressWarnings("serial")
public final class TooManyFailedWrites extends RedisConnectionException {
    TooManyFailedWrites() {
        super(FailedWrites.MAXIMUM + " writes have failed and wait for Redis, and no key prefix covers them");
    }
}
