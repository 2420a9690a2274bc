package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One segment's entries under the {@link AdaptivePolicy}: a list for each {@linkplain Usage tier} in order of last use,
 * and before them a short window in which the newest entries are safe. The victim is whichever end of a list the
 * {@link ReuseModel} thinks worth least.
 *
 * <p>An entry's stamp is its usage and its list. Only the lock's holder writes it, so an entry's hits are queued until
 * the first has been applied.
 */
final class AdaptiveOrder<K, V> extends EpochOrder<K, V> {
    private static final int IN_WINDOW = 1 << Usage.BITS;
    private static final int IN_TIER = IN_WINDOW << 1;
    private static final int ENTRIES_PER_WINDOW_PLACE = 64;

    /** 2^32 divided by the golden ratio. Its multiples are evenly spread, and the same on every run. */
    private static final int LOT_STEP = 0x9E3779B9;

    private final ReuseModel model;
    private final EntryList<K, V> window = new EntryList<>();
    private final EntryList<K, V>[] tiers = newTiers();
    private long size;
    private long windowSize;
    private long unpooledInserts;
    private int lot;

    /** Null until the cache is first full, when the segment's size is known. */
    private @Nullable Ghosts ghosts;

    AdaptiveOrder(Epochs epochs, ReuseModel model) {
        super(epochs);
        this.model = model;
    }

    @SuppressWarnings("unchecked")
    private static <K, V> EntryList<K, V>[] newTiers() {
        return (EntryList<K, V>[])
                Stream.generate(EntryList<K, V>::new).limit(Usage.TIERS).toArray(EntryList<?, ?>[]::new);
    }

    @Override
    void applyHit(Entry<K, V> entry) {
        int stamp = entry.stamp;
        int epoch = epochs.current();
        if ((stamp & (IN_WINDOW | IN_TIER)) != 0 && Usage.age(stamp, epoch) != 0) {
            unlink(entry);
            link(entry, model.nextUse(stamp, epoch, drawLot()) | IN_TIER);
        }
    }

    @Override
    public void recordMiss(K key) {
        Ghosts known = ghosts;
        if (known != null) {
            known.countMiss(key.hashCode(), model, epochs.current());
        }
    }

    /** Any thread may ask, for an estimate. */
    long size() {
        return size;
    }

    @Override
    public void add(Entry<K, V> entry) {
        catchUp();
        int ghost = ghosts == null ? Ghosts.NONE : ghosts.take(hashOf(entry));
        int epoch = epochs.current();
        int usage = ghost == Ghosts.NONE ? model.firstUse(epoch, drawLot()) : model.nextUse(ghost, epoch, drawLot());
        link(entry, usage | IN_WINDOW);
        size++;
        if (windowSize > windowPlaces()) {
            Entry<K, V> oldest = requireNonNull(window.oldest());
            link(oldest, unlink(oldest) ^ IN_WINDOW ^ IN_TIER);
        }
        if (epochs.tryPool(++unpooledInserts)) {
            unpooledInserts = 0;
        }
    }

    @Override
    public void remove(Entry<K, V> entry) {
        // Its last hit may still be queued.
        catchUp();
        int stamp = unlink(entry);
        size--;
        // A key that expired or was invalidated is as popular as before, so it too leaves a ghost.
        model.forget(ghosts == null ? stamp : ghosts.put(hashOf(entry), stamp), epochs.current());
    }

    @Override
    public void replace(Entry<K, V> old, Entry<K, V> entry) {
        catchUp();
        link(entry, unlink(old));
        applyHit(entry);
        // Like any other use, it must let time pass in a cache that takes no new keys.
        epochs.countHit();
    }

    @Override
    public @Nullable Entry<K, V> victim(@Nullable Entry<K, V> spared) {
        catchUp();
        if (ghosts == null || !ghosts.suits(size)) {
            if (ghosts != null) {
                ghosts.forgetAll(model, epochs.current());
            }
            ghosts = new Ghosts(size);
        }
        return peek(spared);
    }

    @Override
    public @Nullable Entry<K, V> peek(@Nullable Entry<K, V> spared) {
        int epoch = epochs.current();
        Entry<K, V> victim = null;
        float least = Float.POSITIVE_INFINITY;
        for (EntryList<K, V> tier : tiers) {
            Entry<K, V> oldest = tier.oldestOtherThan(spared);
            if (oldest == null) {
                continue;
            }
            float worth = model.worth(oldest.stamp, epoch);
            if (worth < least) {
                victim = oldest;
                least = worth;
            }
            // One that was used in this epoch may be far hotter than its tier: its further hits are not heard of.
            Entry<K, V> newest = tier.newest();
            if (newest != null && newest != spared && Usage.age(newest.stamp, epoch) != 0) {
                worth = model.worth(newest.stamp, epoch);
                if (worth < least) {
                    victim = newest;
                    least = worth;
                }
            }
        }
        Entry<K, V> leaving = victim == null || windowSize >= windowPlaces() ? window.oldestOtherThan(spared) : null;
        return leaving != null && model.worth(leaving.stamp, epoch) < least ? leaving : victim;
    }

    @Override
    public List<Entry<K, V>> validate() {
        List<Entry<K, V>> entries = new ArrayList<>(validate(window));
        Invariants.check(entries.size() == windowSize, "the window has the wrong size");
        for (EntryList<K, V> tier : tiers) {
            entries.addAll(validate(tier));
        }
        Invariants.check(entries.size() == size, "the tiers have the wrong size");
        return entries;
    }

    private List<Entry<K, V>> validate(EntryList<K, V> list) {
        List<Entry<K, V>> entries = list.validate();
        for (Entry<K, V> entry : entries) {
            boolean listed = Integer.bitCount(entry.stamp & (IN_WINDOW | IN_TIER)) == 1;
            Invariants.check(listed && listOf(entry.stamp) == list, "an entry is not in the list of its stamp");
        }
        return entries;
    }

    private long windowPlaces() {
        return Math.max(1, size / ENTRIES_PER_WINDOW_PLACE);
    }

    private int drawLot() {
        lot += LOT_STEP;
        return lot >>> 1;
    }

    private EntryList<K, V> listOf(int stamp) {
        return (stamp & IN_WINDOW) != 0 ? window : tiers[Usage.tier(stamp)];
    }

    private void link(Entry<K, V> entry, int stamp) {
        entry.stamp = stamp;
        listOf(stamp).append(entry);
        if ((stamp & IN_WINDOW) != 0) {
            windowSize++;
        }
    }

    /** Returns the stamp that the entry had. */
    private int unlink(Entry<K, V> entry) {
        int stamp = entry.stamp;
        entry.stamp = stamp & Usage.MASK;
        listOf(stamp).remove(entry);
        if ((stamp & IN_WINDOW) != 0) {
            windowSize--;
        }
        return stamp;
    }

    /** The segment is half way through a change, and a ghost is not worth failing it for. */
    private static int hashOf(Entry<?, ?> entry) {
        try {
            return entry.key.hashCode();
        } catch (Throwable keyFailed) {
            return 0;
        }
    }
}
