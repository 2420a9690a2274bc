package dev.lapse.engine.timer;

/**
 * A member of one of a {@link TimerWheel}'s circular lists. An implementation only stores the two links, which the
 * wheel alone changes. Both start out pointing to the timer itself, which means that it is not scheduled.
 */
public interface Timer {
    Timer previousTimer();

    Timer nextTimer();

    void setPreviousTimer(Timer previous);

    void setNextTimer(Timer next);
}
