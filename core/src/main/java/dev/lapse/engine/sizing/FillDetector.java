package dev.lapse.engine.sizing;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Recognises <i>fills</i>: the writes that a program makes because it has just missed the key, through a loader or with
 * {@code set}. A cache of another size would have missed other keys, and so would have had other fills. Some programs
 * make no fills, and write a key only when its value changes. For one thread at a time.
 */
final class FillDetector {
    private static final int MAX_UNFILLED = 1024;

    /** A write counts as a fill if at most this many other writes came since the miss, or more in a larger cache. */
    private static final int MIN_WRITES_BETWEEN = 16;

    /** After this many misses on keys with values, those misses alone show whether the program makes fills. */
    private static final int MIN_MISSES_TO_JUDGE = 16;

    /** Until then, it is taken to make fills if at least one in this many of all misses is filled. */
    private static final int MAX_MISSES_PER_FILL = 16;

    /** The recent misses that no write has followed yet, from the oldest. */
    private final Map<Object, Miss> unfilled = new LinkedHashMap<>();

    private final Outcomes allKeys = new Outcomes();

    /** These say more, because a key that has no value anywhere is never filled. */
    private final Outcomes keysWithValues = new Outcomes();

    private long writes;

    private record Miss(long writesBefore, boolean hadValue) {}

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
    void recordMiss(Object key, boolean hasValue) {
        // Several threads may miss a key while one of them is loading it.
        if (unfilled.put(key, new Miss(writes, hasValue)) == null) {
            allKeys.countMiss();
            if (hasValue) {
                keysWithValues.countMiss();
            }
        }
        if (unfilled.size() > MAX_UNFILLED) {
            Iterator<Miss> oldest = unfilled.values().iterator();
            oldest.next();
            oldest.remove();
        }
    }

    /**
     * Records a write, and returns true if it is a fill.
     *
     * @param maxWritesBetween how many other writes may come between a miss and its fill
     */
    boolean recordWrite(Object key, long maxWritesBetween) {
        long earliest = writes++ - Math.max(MIN_WRITES_BETWEEN, maxWritesBetween);
        Miss miss = unfilled.remove(key);
        if (miss == null || miss.writesBefore() < earliest) {
            return false;
        }
        allKeys.fills++;
        if (miss.hadValue()) {
            keysWithValues.fills++;
        }
        return programFillsMisses();
    }

    void forgetKeys() {
        unfilled.clear();
    }
}
