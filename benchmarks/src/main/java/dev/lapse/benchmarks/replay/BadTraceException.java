package dev.lapse.benchmarks.replay;

import java.io.IOException;

/** A fault in a trace's contents. The message is written for the user, and follows the trace's name. */
final class BadTraceException extends IOException {
    private static final long serialVersionUID = 1;

    BadTraceException(String message) {
        super(message);
    }
}
