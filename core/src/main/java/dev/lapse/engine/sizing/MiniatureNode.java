package dev.lapse.engine.sizing;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.policy.Node;
import dev.lapse.engine.timer.Timer;
import org.jspecify.annotations.Nullable;

/** A key in a {@link Miniature}. This class is for a key with no deadline and no tags. For the miniature's owner. */
sealed class MiniatureNode extends Node {
    final long id;

    /** A float is precise enough, and fits in a gap of the superclass. */
    private final float weight;

    /** The next node in the same bucket. */
    @Nullable
    MiniatureNode next;

    MiniatureNode(long id, long weight) {
        this.id = id;
        this.weight = (float) weight;
    }

    final long weight() {
        return (long) weight;
    }

    long endOfLife() {
        return Deadlines.NEVER;
    }

    /** Returns the length of the whole lifetime. */
    long lifetime() {
        return Deadlines.NEVER;
    }

    /** Returns the hashes of the key's tags, which the caller must not change. */
    int[] tags() {
        return KeyHashes.NO_TAGS;
    }

    final boolean hasTag(int hash) {
        for (int tag : tags()) {
            if (tag == hash) {
                return true;
            }
        }
        return false;
    }

    /** Returns the node's size in a JVM that does not compress references. */
    int bytes() {
        return 56;
    }

    @Override
    protected final int keyHash() {
        return KeyHashes.hashOf(id);
    }

    @Override
    protected final long evictionWeight() {
        return weight();
    }

    /** A key with a deadline or tags. */
    static final class Extended extends MiniatureNode implements Timer {
        private static final int ARRAY_HEADER_BYTES = 24;

        long deadline;
        long endOfLife;
        long lifetime;
        int[] tags;
        private Timer previousTimer = this;
        private Timer nextTimer = this;

        Extended(long id, long weight, int[] tags) {
            super(id, weight);
            this.tags = tags;
        }

        @Override
        long endOfLife() {
            return endOfLife;
        }

        @Override
        long lifetime() {
            return lifetime;
        }

        @Override
        int[] tags() {
            return tags;
        }

        @Override
        int bytes() {
            return 104 + (tags.length == 0 ? 0 : ARRAY_HEADER_BYTES + Integer.BYTES * tags.length);
        }

        @Override
        public Timer previousTimer() {
            return previousTimer;
        }

        @Override
        public Timer nextTimer() {
            return nextTimer;
        }

        @Override
        public void setPreviousTimer(Timer previous) {
            previousTimer = previous;
        }

        @Override
        public void setNextTimer(Timer next) {
            nextTimer = next;
        }
    }
}
