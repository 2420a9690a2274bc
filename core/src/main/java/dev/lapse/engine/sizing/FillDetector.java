package dev.lapse.engine.sizing;

/**
 * Recognises <i>fills</i>: the writes that a program makes because it has just missed the key, through a loader or with
 * {@code set}. A cache of another size would have missed other keys, and so would have had other fills. Some programs
 * make no fills, and write a key only when its value changes. For one thread at a time.
 */
final class FillDetector {
    private static final int SLOTS = 1024;

    /** A write counts as a fill if at most this many other writes came since the miss, or more in a larger cache. */
    private static final int MIN_WRITES_BETWEEN = 16;

    /** After this many misses on keys with values, those misses alone show whether the program makes fills. */
    private static final int MIN_MISSES_TO_JUDGE = 16;

    /** Until then, it is taken to make fills if at least one in this many of all misses is filled. */
    private static final int MAX_MISSES_PER_FILL = 16;

    /** The recent misses that no write has followed yet, by the key's hash. */
    private final long[] missedIds = new long[SLOTS];

    private final long[] writesAtMiss = new long[SLOTS];
    private final boolean[] hadValue = new boolean[SLOTS];

    private final Outcomes allKeys = new Outcomes();

    /** These say more, because a key that has no value anywhere is never filled. */
    private final Outcomes keysWithValues = new Outcomes();

    private long writes;

    /** Recent misses, and how many of them were filled. */
    private static final class Outcomes {
        static final int HALVE_AT = 1024;

        int misses;
        int fills;

        void countMiss() {
            if (++misses == HALVE_AT) {
                misses /= 2;
                fills /= 2;
            }
        }
    }

    /** Tells whether the program fills the keys that it misses. Until there is evidence, it assumes so. */
    boolean programFillsMisses() {
        return keysWithValues.misses >= MIN_MISSES_TO_JUDGE
                ? 2 * keysWithValues.fills >= keysWithValues.misses
                : MAX_MISSES_PER_FILL * (allKeys.fills + 1) >= allKeys.misses;
    }

    /** Records a miss of the real cache, on a key that is known to have a value or on another. */
    void recordMiss(long id, boolean hasValue) {
        int slot = slotOf(id);
        writesAtMiss[slot] = writes;
        // Several threads may miss a key while one of them is loading it.
        if (missedIds[slot] != id) {
            missedIds[slot] = id;
            hadValue[slot] = hasValue;
            allKeys.countMiss();
            if (hasValue) {
                keysWithValues.countMiss();
            }
        }
    }

    /**
     * Records a write, and returns true if it is a fill.
     *
     * @param maxWritesBetween how many other writes may come between a miss and its fill
     */
    boolean recordWrite(long id, int maxWritesBetween) {
        int slot = slotOf(id);
        long between = writes++ - writesAtMiss[slot];
        if (missedIds[slot] != id) {
            return false;
        }
        missedIds[slot] = 0;
        if (between > Math.max(MIN_WRITES_BETWEEN, maxWritesBetween)) {
            return false;
        }
        allKeys.fills++;
        if (hadValue[slot]) {
            keysWithValues.fills++;
        }
        return programFillsMisses();
    }

    private static int slotOf(long id) {
        return KeyHashes.hashOf(id) & (SLOTS - 1);
    }
}
