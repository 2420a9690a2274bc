package dev.lapse.redis.engine;

import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.CRC16;

/**
 * Names the sets that hold the load claims for a user's key; see {@link Keyspace}. One script accesses the key and its
 * sets, so they must be in the same cluster slot. Stateless.
 *
 * <p>A name of version 2 starts with the key, so an access rule for the key's prefix covers it, and has a byte that
 * UTF-8 never does, so no text is equal to it. A name of version 1 has neither quality, and is the only one that
 * Lapse 0.2 knows.
 */
final class ClaimKeys {
    private static final String MARK = ":lapse-load";
    private static final String VERSION_2_MARK = MARK + "\u00ff";

    /** For each slot, the smallest positive number that hashes to it, for use as a hash tag. */
    private static final int[] TAGS = new int[SlotHash.SLOT_COUNT];

    /** For each slot, the smallest two bytes that hash to it. */
    private static final char[] PAIRS = new char[SlotHash.SLOT_COUNT];

    static {
        for (int number = 1, found = 0; found < TAGS.length; number++) {
            int slot = SlotHash.getSlot(Integer.toString(number));
            if (TAGS[slot] == 0) {
                TAGS[slot] = number;
                found++;
            }
        }
        for (int pair = Character.MAX_VALUE; pair >= 0; pair--) {
            PAIRS[CRC16.crc16(Names.bytes(twoBytes(pair))) % SlotHash.SLOT_COUNT] = (char) pair;
        }
    }

    private ClaimKeys() {}

    /**
     * Braces in a key can keep a hash tag after it from counting. So the name ends in two bytes that give the whole name
     * a checksum in the key's slot. If they happen to close a brace, the next number gives two others.
     */
    static byte[] version2(byte[] key) {
        int slot = SlotHash.getSlot(key);
        for (int number = 0; ; number++) {
            String start = Names.of(key) + VERSION_2_MARK + number;
            byte[] name = Names.bytes(start + twoBytes(CRC16.crc16(Names.bytes(start)) ^ PAIRS[slot]));
            if (SlotHash.getSlot(name) == slot) {
                return name;
            }
        }
    }

    private static String twoBytes(int pair) {
        return Names.of(new byte[] {(byte) (pair >> 8), (byte) pair});
    }

    /** The hash tag comes first only if braces in the key would otherwise select a different slot. */
    static byte[] version1(byte[] key) {
        int slot = SlotHash.getSlot(key);
        String tag = "{" + TAGS[slot] + "}";
        String name = Names.of(key) + MARK;
        byte[] tagLast = Names.bytes(name + tag);
        return SlotHash.getSlot(tagLast) == slot ? tagLast : Names.bytes(tag + name);
    }

    /** Returns the name of the lock that one instance holds while it loads the key. It may be in any slot. */
    static byte[] lockOf(byte[] key) {
        return Names.bytes(Names.of(version2(key)) + ":lock");
    }

    /** Tells whether a name is that of a lock or of a set of version 2, which no user's key may have. */
    static boolean isReserved(byte[] name) {
        return Names.of(name).contains(VERSION_2_MARK);
    }

    /** Tells whether a name may be that of a claim set. A user's key may have such a name too. */
    static boolean mayHoldClaims(byte[] name) {
        return Names.of(name).contains(MARK);
    }

    /** Tells whether a name is that of a set of version 1, with the hash tag first, for a key with the given prefix. */
    static boolean isTaggedFirst(byte[] name, String prefix) {
        String text = Names.of(name);
        return text.matches("(?s)\\{\\d+}.*" + MARK) && text.startsWith(prefix, text.indexOf('}') + 1);
    }

    /** Returns a pattern for SCAN that matches at least the claim sets of the keys that match the given pattern. */
    static String pattern(String keys) {
        return "*" + keys + MARK + "*";
    }
}
