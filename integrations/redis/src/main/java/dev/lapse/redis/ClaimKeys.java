package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lettuce.core.cluster.SlotHash;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Names the Redis key that holds the load claims for a user's key; see {@link Keyspace}. One script accesses both keys,
 * so they must be in the same cluster slot.
 */
final class ClaimKeys {
    /** For each slot, the smallest positive number that hashes to it, for use as a hash tag. */
    private static final int[] TAGS = new int[SlotHash.SLOT_COUNT];

    static {
        for (int number = 1, found = 0; found < TAGS.length; number++) {
            int slot = SlotHash.getSlot(Integer.toString(number));
            if (TAGS[slot] == 0) {
                TAGS[slot] = number;
                found++;
            }
        }
    }

    private static final String MARK = ":lapse-load";
    private static final String LOCK = ":lock";

    /** The user's key is in the first group, or in the second if the hash tag comes first. */
    private static final Pattern NAME =
            Pattern.compile("(?:(.*)" + MARK + "\\{\\d+}|\\{\\d+}(.*)" + MARK + ")(?:" + LOCK + ")?", Pattern.DOTALL);

    private ClaimKeys() {}

    /**
     * Returns the name of the key's claim set. The name starts with the key, so that ACL rules by prefix cover it. The
     * hash tag comes first only if braces in the key would otherwise select a different slot.
     */
    static byte[] of(byte[] key) {
        int slot = SlotHash.getSlot(key);
        String tag = "{" + TAGS[slot] + "}";
        // ISO 8859-1 maps each byte to one character, so binary keys survive the conversion.
        String name = new String(key, ISO_8859_1) + MARK;
        byte[] tagLast = (name + tag).getBytes(ISO_8859_1);
        return SlotHash.getSlot(tagLast) == slot ? tagLast : (tag + name).getBytes(ISO_8859_1);
    }

    /** Returns the name of the lock that one instance holds while it loads the key. It may be in any slot. */
    static byte[] lockOf(byte[] key) {
        return (new String(of(key), ISO_8859_1) + LOCK).getBytes(ISO_8859_1);
    }

    /** Returns the user's key that a claim set or a lock belongs to, or null for any other name. */
    static byte @Nullable [] ownerOf(byte[] name) {
        String text = new String(name, ISO_8859_1);
        Matcher parts = text.contains(MARK) ? NAME.matcher(text) : null;
        return parts == null || !parts.matches()
                ? null
                : parts.group(parts.group(1) == null ? 2 : 1).getBytes(ISO_8859_1);
    }

    /** Returns a pattern for SCAN that matches at least the claim sets of the keys that match the given pattern. */
    static String pattern(String keys) {
        return "*" + keys + MARK + "*";
    }
}
