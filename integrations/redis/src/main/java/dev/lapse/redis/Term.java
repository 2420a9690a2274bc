package dev.lapse.redis;

/** A stretch of time in which one server is known to report every change to the keys that it was asked for. Any thread. */
final class Term {
    /** For an answer whose changes nobody will report. */
    static final Term NONE = new Term();

    static {
        NONE.end();
    }

    private volatile boolean over;

    boolean isOver() {
        return over;
    }

    void end() {
        over = true;
    }
}
