package dev.lapse.engine.policy;

/**
 * Pools the epochs of the past into <i>spans</i>, about two for each doubling of the age.
 *
 * <p>At level {@code n}, 2^n epochs that start at a multiple of 2^n form a <i>group</i>. An epoch belongs to the lowest
 * level at which its group is among the latest four, and each such group is a span. Whole groups move from span to span
 * and merge in pairs, so the keys of a span can be counted without knowing their exact ages. In epoch 23:
 *
 * <pre>
 * epochs   23  22  21  20  18-19  16-17  12-15  8-11  0-7
 * level     0   0   0   0      1      1      2     2    3
 * span      0   1   2   3      4      5      6     7    8
 * </pre>
 */
final class Ages {
    /** The last level ends at an age of about 4,096 epochs. */
    static final int LEVELS = 11;

    /** The number of latest groups that a level holds. */
    static final int GROUPS = 4;

    /** Also the span of every age beyond the last level. */
    static final int SPANS = 2 * LEVELS + 2;

    private Ages() {}

    static int span(int age, int epoch) {
        int level = Math.max(0, Integer.SIZE - 2 - Integer.numberOfLeadingZeros(age));
        int groupsAgo = (age + (~epoch & ((1 << level) - 1))) >> level;
        // Four groups ago is two groups ago at the next level, which gives the same sum.
        return Math.min(SPANS, 2 * level + groupsAgo);
    }

    static int level(int span) {
        return Math.max(0, span / 2 - 1);
    }

    /** Returns the number of a span's group, which counts from the first epoch. */
    static int group(int span, int epoch) {
        int level = level(span);
        return (epoch >> level) - (span - 2 * level);
    }

    /** Returns for how many epochs a key stays in a span, on average. */
    static double width(int span) {
        int level = level(span);
        // Half the groups reach a level's first span half way through.
        return (1 << level) * (level > 0 && span % 2 == 0 ? 0.75 : 1);
    }

    /** Returns the mean age of a span's keys. */
    static double middle(int span) {
        double age = width(span) / 2;
        for (int earlier = 0; earlier < span; earlier++) {
            age += width(earlier);
        }
        return age;
    }
}
