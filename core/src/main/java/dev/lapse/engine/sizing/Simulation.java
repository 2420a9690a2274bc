package dev.lapse.engine.sizing;

import static dev.lapse.engine.sizing.Estimator.MINIATURES;

import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Snapshot;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jctools.queues.MessagePassingQueue;

/**
 * The miniatures of one cache. It gives each the calls that the program would have made on a cache of that size, and
 * samples as many keys as fit in its memory. For one thread at a time. An event that fails may have reached only some
 * of the miniatures, but a store stays usable after a failure.
 *
 * <pre>
 * real cache   miniature   what the miniature does
 * hit          miss        stores the key with a new lifetime, if the program fills its misses
 * miss         hit         ignores the fill that follows
 * miss         miss        waits for the fill, which may never come
 * </pre>
 */
final class Simulation {
    /** The number of {@linkplain #position positions}. */
    static final long POSITIONS = 1L << Integer.SIZE;

    /** 2^64 divided by the golden ratio. Its multiples are spread evenly over the longs. */
    private static final long GOLDEN = 0x9E3779B97F4A7C15L;

    private static final long MIXER = 0xBF58476D1CE4E5B9L;

    /** For the entries of all miniatures. The rest of 2 MB is for the queue, the recent misses and the empty stores. */
    private static final int MAX_BYTES = 1_750_000;

    /** Visiting this many keys is one unit of {@linkplain WorkBudget work}. */
    private static final int VISITS_PER_UNIT = 4;

    private final List<Miniature> miniatures;
    private final FillDetector fills = new FillDetector();
    private final Estimator estimator;

    /** The real cache's maximum. Only this class changes it, and the threshold. */
    long maximum;

    /** A key is sampled if its position is below this threshold. */
    long threshold = POSITIONS;

    /** The miniatures' time, which stands still during a pause. */
    private long now;

    private long lastReading = Time.UNREAD;
    private int work;

    Simulation(Settings<?, ?> settings, Estimator estimator) {
        miniatures =
                Stream.generate(() -> new Miniature(settings)).limit(MINIATURES).toList();
        this.estimator = estimator;
        maximum = settings.maximum();
        setThreshold(POSITIONS);
    }

    /**
     * Returns the number that decides whether a key is sampled. Each run of 256 consecutive hash codes is spread evenly
     * from a random start, so that the sample has just its share of a range of ids.
     */
    static long position(Object key) {
        int hash = key.hashCode();
        long run = ((hash >> Byte.SIZE) + MIXER) * GOLDEN;
        long start = (run ^ (run >>> Integer.SIZE)) * MIXER;
        return (start + hash * GOLDEN) >>> Integer.SIZE;
    }

    double samplingRate() {
        return (double) threshold / POSITIONS;
    }

    /**
     * Leaves out the time until the next event. Otherwise a pause would expire keys that the real cache has renewed.
     */
    void skipTime() {
        lastReading = Time.UNREAD;
    }

    /** Tells the miniatures that the real cache may hold keys which they have not seen. */
    void startWarmingUp() {
        miniatures.forEach(miniature -> miniature.warmingUp = true);
    }

    void clear() {
        miniatures.forEach(Miniature::clear);
        fills.forgetKeys();
    }

    void setMaximum(long newMaximum) {
        double shrinkage = (double) maximum / Math.max(newMaximum, 1);
        maximum = newMaximum;
        setThreshold(threshold);
        if (shrinkage >= 2) {
            raiseRate(shrinkage);
        } else if (shrinkage < 1) {
            startWarmingUp();
        }
    }

    /** Applies the events queued so far, until their {@linkplain WorkBudget work} reaches a limit. Returns the work. */
    int applyQueued(MessagePassingQueue<Event> queue, int maxWork) {
        work = 0;
        Event event;
        for (int left = queue.size(); left > 0 && work < maxWork && (event = queue.relaxedPoll()) != null; left--) {
            work++;
            try {
                apply(event);
            } catch (Throwable keyOrHeapFailed) {
                // The estimates go without the rest of this event.
            }
        }
        return work;
    }

    private void apply(Event event) {
        // The rate may have been lowered since the event was queued.
        if (event.type() != Event.Type.CLEAR_TAG && position(event.key()) >= threshold) {
            return;
        }
        advanceTo(event.now());
        Miniature largest = miniatures.get(MINIATURES - 1);
        long overflows = largest.overflows;
        switch (event.type()) {
            case HIT, MISS, USE -> read(event);
            case SET, SET_IF_ABSENT, UPDATE, RENEW -> write(event);
            case REMOVE -> miniatures.forEach(miniature -> miniature.remove(event.key()));
            case CLEAR_TAG -> removeIf((key, item) -> item.tags().contains(event.key()));
        }
        if (bytes() > MAX_BYTES) {
            fitInMemory();
        } else if (largest.overflows != overflows && bytes() < MAX_BYTES / 4) {
            // The entries have become heavier than those for which the rate was chosen.
            raiseRate(2);
        }
    }

    private void advanceTo(long reading) {
        if (reading != lastReading && reading != Time.UNREAD) {
            now += lastReading == Time.UNREAD ? 0 : reading - lastReading;
            lastReading = reading;
            miniatures.forEach(miniature -> miniature.advanceTo(now));
        }
    }

    private void read(Event event) {
        boolean realHit = event.type() != Event.Type.MISS;
        boolean[] hits = new boolean[MINIATURES];
        Item item = event.item();
        for (int index = 0; index < MINIATURES; index++) {
            Item found = miniatures.get(index).read(event.key());
            hits[index] = found != null;
            item = found == null ? item : found;
        }
        if (realHit) {
            storeWhereMissed(event.key(), item, hits);
        } else {
            fills.recordMiss(event.key(), !item.equals(Item.NONE));
        }
        if (event.type() != Event.Type.USE) {
            estimator.record(realHit, hits, samplingRate());
        }
    }

    /**
     * Stores a key that the real cache hit in the miniatures that missed it. The miss of one that is warming up becomes
     * a hit, because that miniature may never have seen the key.
     */
    private void storeWhereMissed(Object key, Item item, boolean[] hits) {
        for (int index = 0; index < MINIATURES; index++) {
            Miniature miniature = miniatures.get(index);
            if (!hits[index] && (miniature.warmingUp || fills.programFillsMisses())) {
                hits[index] = miniature.warmingUp;
                miniature.write(key, item, item.lifetime(), true);
                work++;
            }
        }
    }

    private void write(Event event) {
        Event.Type type = event.type();
        Item item = event.item();
        boolean isFill = type == Event.Type.SET && fills.recordWrite(event.key(), miniatures.get(0).size);
        for (Miniature miniature : miniatures) {
            Snapshot<Object, Item> old = miniature.peek(event.key());
            if (old == null && type != Event.Type.RENEW) {
                miniature.write(event.key(), item, item.lifetime(), true);
                work++;
            } else if (old != null && (type == Event.Type.UPDATE || type == Event.Type.RENEW)) {
                long left = miniature.timeLeft(old);
                long ttl = type == Event.Type.UPDATE ? Math.min(left, event.limit()) : item.lifetime();
                miniature.write(event.key(), new Item(item.weight(), old.value().lifetime(), item.tags()), ttl, false);
            } else if (old != null
                    && type == Event.Type.SET
                    && (!isFill || item.lifetime() <= 0 || miniature.isRefreshDue(old))) {
                miniature.write(event.key(), item, item.lifetime(), false);
            }
        }
    }

    private void removeIf(BiPredicate<Object, Item> test) {
        for (Miniature miniature : miniatures) {
            work += (int) miniature.size / VISITS_PER_UNIT;
            miniature.removeIf(test);
        }
    }

    /** Returns no less than the memory that grows with the sample, apart from the keys and tags themselves. */
    long bytes() {
        long bytes = 0;
        for (Miniature miniature : miniatures) {
            bytes += miniature.bytes();
        }
        return bytes;
    }

    /**
     * Counts the tags anew, and then lowers the rate until there is memory to spare. The keys that stay in the sample
     * keep their history, so this loses nothing but precision.
     */
    private void fitInMemory() {
        removeIf((key, item) -> false);
        while (bytes() > MAX_BYTES / 16 * 15 && threshold > 1) {
            long lower = threshold * 7 / 8;
            removeIf((key, item) -> position(key) >= lower);
            setThreshold(lower);
        }
    }

    private void raiseRate(double factor) {
        if (threshold < POSITIONS) {
            setThreshold((long) Math.min(POSITIONS, threshold * factor));
            startWarmingUp();
        }
    }

    private void setThreshold(long newThreshold) {
        threshold = newThreshold;
        for (int index = 0; index < MINIATURES; index++) {
            miniatures.get(index).setCapacity(Math.round(Estimator.maximumOf(index, maximum) * samplingRate()));
        }
    }
}
