package dev.lapse.redis.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/** Converts a key's name on the server between bytes and a string that has one character for each byte. Stateless. */
public final class Names {
    private Names() {}

    public static String of(byte[] name) {
        return new String(name, ISO_8859_1);
    }

    public static byte[] bytes(String name) {
        return name.getBytes(ISO_8859_1);
    }

    /** Returns a name for the log, in quotes and without control characters. */
    static String quote(String name) {
        return '"' + new String(bytes(name), UTF_8).replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?") + '"';
    }
}
