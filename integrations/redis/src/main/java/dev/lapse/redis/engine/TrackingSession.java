package dev.lapse.redis.engine;

/**
 * A period during which one server is known to report every change to the keys that were read from it. A local copy is
 * valid only until its session ends. Thread-safe.
 */
final class TrackingSession {
    /**
     * A session that has already ended, for replies that must not be kept because no invalidation would follow them.
     */
    static final TrackingSession NONE = new TrackingSession();

    static {
        NONE.end();
    }

    private volatile boolean ended;

    boolean hasEnded() {
        return ended;
    }

    void end() {
        ended = true;
    }
}
