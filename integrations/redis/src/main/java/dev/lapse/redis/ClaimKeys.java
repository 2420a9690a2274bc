package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lettuce.core.cluster.SlotHash;

/** Names the key that holds a key's claims. One script uses both, so they must be in the same slot of a cluster. */
final class ClaimKeys {
    /** For each slot, the least positive number that hashes to it. */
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

    private ClaimKeys() {}

    /** The name starts with the key, so that access rules by prefix cover it, unless the key's own braces forbid that. */
    static byte[] of(byte[] key) {
        int slot = SlotHash.getSlot(key);
        String tag = "{" + TAGS[slot] + "}";
        // In this character set each byte is one character.
        String name = new String(key, ISO_8859_1) + ":lapse-load";
        byte[] tagLast = (name + tag).getBytes(ISO_8859_1);
        return SlotHash.getSlot(tagLast) == slot ? tagLast : (tag + name).getBytes(ISO_8859_1);
    }
}
