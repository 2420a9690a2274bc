package dev.lapse.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lettuce.core.cluster.SlotHash;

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

    private ClaimKeys() {}

    /**
     * Returns the name of the key's claim set. The name starts with the key, so that ACL rules by prefix cover it. The
     * hash tag comes first only if braces in the key would otherwise select a different slot.
     */
    static byte[] of(byte[] key) {
        int slot = SlotHash.getSlot(key);
        String tag = "{" + TAGS[slot] + "}";
        // ISO 8859-1 maps each byte to one character, so binary keys survive the conversion.
        String name = new String(key, ISO_8859_1) + ":lapse-load";
        byte[] tagLast = (name + tag).getBytes(ISO_8859_1);
        return SlotHash.getSlot(tagLast) == slot ? tagLast : (tag + name).getBytes(ISO_8859_1);
    }
}
