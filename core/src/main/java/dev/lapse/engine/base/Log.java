package dev.lapse.engine.base;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** The log named {@code dev.lapse}. A logger is the user's code, so this is for any thread that holds no lock. */
public final class Log {
    private Log() {}

    public static void warn(String message, @Nullable Throwable failure) {
        System.getLogger("dev.lapse").log(Level.WARNING, message, failure);
    }
}
