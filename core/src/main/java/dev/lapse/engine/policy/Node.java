package dev.lapse.engine.policy;

import org.jspecify.annotations.Nullable;

/** What a policy sees of a cached entry. The fields belong to the {@link EvictionOrder} that holds the node. */
public abstract class Node {
    /** A stamp has three bytes, which leaves the subclass a byte of the same word. */
    static final int STAMP_BITS = 24;

    @Nullable
    Node older;

    @Nullable
    Node newer;

    /** The low bits of the stamp. In an order that uses {@link Epochs}, they are those of the node's last use. */
    char epoch;

    private byte highStampBits;

    /** Returns when the node was last used, in its order's terms. A read that races a write may get a mix of both. */
    final int stamp() {
        return epoch | Byte.toUnsignedInt(highStampBits) << Character.SIZE;
    }

    final void setStamp(int stamp) {
        epoch = (char) stamp;
        highStampBits = (byte) (stamp >>> Character.SIZE);
    }

    /** Returns the hash code of the entry's key. That runs the user's code, which may throw. */
    protected abstract int keyHash();

    /** Returns the capacity that evicting the node would free. It is positive, and constant while in an order. */
    protected long evictionWeight() {
        return 1;
    }
}
