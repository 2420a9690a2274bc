package dev.lapse.engine.sizing;

import java.util.Set;

/** The hashes that stand for keys and tags. Stateless; it calls the user's {@code hashCode}. */
final class KeyHashes {
    /** The number of positions. A key is sampled if its position is below a threshold. */
    static final long POSITIONS = 1L << Integer.SIZE;

    static final int[] NO_TAGS = {};

    /** 2^64 divided by the golden ratio. Its multiples are spread evenly over the longs. */
    private static final long GOLDEN = 0x9E3779B97F4A7C15L;

    private static final long MIXER = 0xBF58476D1CE4E5B9L;
    private static final int RUN_BITS = 8;
    private static final int MAX_CHARS = 64;

    private KeyHashes() {}

    /**
     * Returns a key's position. Each run of 256 consecutive hash codes is spread evenly from a random start, so that
     * the sample has just its share of a range of ids.
     */
    static long position(Object key) {
        int hash = key.hashCode();
        return (mix(hash >> RUN_BITS) + hash * GOLDEN) >>> Integer.SIZE;
    }

    /**
     * Returns the number by which the miniatures know a key. Keys with the same hash code get the same number, except
     * for longs and strings, whose hash codes often collide when they pack two ids or are short.
     */
    static long id(Object key) {
        long more = 0;
        if (key instanceof Long number) {
            more = number;
        } else if (key instanceof String text) {
            for (int index = Math.max(0, text.length() - MAX_CHARS); index < text.length(); index++) {
                more = more * GOLDEN + text.charAt(index);
            }
        } else {
            more = key.hashCode();
        }
        return position(key) << Integer.SIZE | mix(more) >>> Integer.SIZE;
    }

    static long positionOf(long id) {
        return id >>> Integer.SIZE;
    }

    /** Returns a well-mixed hash of an id, for tables. */
    static int hashOf(long id) {
        return (int) id;
    }

    /** Returns a hash of each tag. */
    static int[] ofTags(Set<?> tags) {
        if (tags.isEmpty()) {
            return NO_TAGS;
        }
        int[] hashes = new int[tags.size()];
        int index = 0;
        for (Object tag : tags) {
            hashes[index++] = Long.hashCode(id(tag));
        }
        return hashes;
    }

    /** Only the high bits of the result are well mixed. */
    private static long mix(long value) {
        long mixed = (value + MIXER) * GOLDEN;
        return (mixed ^ (mixed >>> Integer.SIZE)) * MIXER;
    }
}
