package dev.lapse.engine.sizing;

import dev.lapse.Eviction;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import java.util.function.Predicate;
import org.jctools.queues.MessagePassingQueue;
import org.jspecify.annotations.Nullable;

/**
 * The miniatures of one cache. It gives each the calls that the program would have made on a cache of that size, and
 * samples as many keys as fit in its memory. For one thread at a time. A call that throws may leave it half changed,
 * and the caller must then drop it.
 *
 * <pre>
 * real cache   miniature   what the miniature does
 * hit          miss        stores the key with a new lifetime, if the program fills its misses
 * miss         hit         ignores the fill that follows
 * miss         miss        waits for the fill, which may never come
 * </pre>
 */
final class Simulation {
    /** The maximums of the miniatures, in ascending order, as multiples of the real one. */
    private static final double[] MULTIPLES = {0.25, 0.5, 2, 4};

    static final int MINIATURES = MULTIPLES.length;

    /** For the keys of all miniatures. Their tables and the queue of events take up to 300 KB more. */
    private static final int MAX_BYTES = 1_650_000;

    /** Visiting this many nodes is one unit of {@linkplain WorkBudget work}. */
    private static final int VISITS_PER_UNIT = 8;

    private final Miniature[] miniatures = new Miniature[MINIATURES];
    private final Miniature largest;
    private final FillDetector fills = new FillDetector();
    private final Estimator estimator;
    private final Options options;

    private long maximum;

    /** A key is sampled if its position is below this threshold. */
    private long threshold = KeyHashes.POSITIONS;

    /** The miniatures' time, which stands still during a pause. */
    private long now;

    private long lastReading = Time.UNREAD;

    private int work;

    /** What the miniatures copy from a cache's settings. */
    record Options(Eviction eviction, long idleTimeout, double refreshAt, long refreshAfter) {
        static Options of(Settings<?, ?> settings) {
            long after = settings.refreshAfter == null ? Deadlines.NEVER : Deadlines.millis(settings.refreshAfter);
            return new Options(settings.eviction, settings.idleMillis(), settings.refreshAt, after);
        }

        /** Returns the age at which an entry with a given lifetime is due for a refresh. */
        long refreshDelay(long lifetime) {
            return refreshAt == 0 ? refreshAfter : Math.min(refreshAfter, Math.round(refreshAt * lifetime));
        }
    }

    Simulation(Options options, long maximum, Estimator estimator) {
        for (int index = 0; index < MINIATURES; index++) {
            miniatures[index] = new Miniature(options.eviction(), options.idleTimeout());
        }
        largest = miniatures[MINIATURES - 1];
        this.options = options;
        this.estimator = estimator;
        this.maximum = maximum;
        resize();
    }

    /** Returns the maximum that a miniature stands for, beside a real one. */
    static long maximumOf(int index, long maximum) {
        double multiple = MULTIPLES[index];
        if (multiple < 1) {
            return maximum / (long) (1 / multiple);
        }
        return maximum > Long.MAX_VALUE / (long) multiple ? Long.MAX_VALUE : maximum * (long) multiple;
    }

    long threshold() {
        return threshold;
    }

    double samplingRate() {
        return (double) threshold / KeyHashes.POSITIONS;
    }

    /**
     * Leaves out the time until the next event. Otherwise a pause would expire keys that the real cache has renewed.
     */
    void skipTime() {
        lastReading = Time.UNREAD;
    }

    /** Tells the miniatures that the real cache may hold keys which they have not seen. */
    void startWarmingUp() {
        for (Miniature miniature : miniatures) {
            miniature.startWarmingUp();
        }
    }

    void clear() {
        removeIf(node -> true);
    }

    void setMaximum(long newMaximum) {
        double shrinkage = (double) maximum / Math.max(newMaximum, 1);
        maximum = newMaximum;
        resize();
        if (shrinkage >= 2) {
            raiseRate(shrinkage);
        } else if (shrinkage < 1) {
            startWarmingUp();
        }
    }

    /** Applies queued events until either limit is reached, and returns the {@linkplain WorkBudget work} they took. */
    int applyQueued(MessagePassingQueue<Event> queue, int maxEvents, int maxWork) {
        int total = 0;
        Event event;
        for (int left = maxEvents; left > 0 && total < maxWork && (event = queue.relaxedPoll()) != null; left--) {
            total += apply(event);
        }
        return total;
    }

    private int apply(Event event) {
        work = 1;
        // The rate may have been lowered since the event was queued.
        if (KeyHashes.positionOf(event.id()) >= threshold) {
            return work;
        }
        advanceTo(event.now());
        long evictions = largest.evictions();
        switch (event.type()) {
            case HIT, MISS, USE -> read(event);
            case SET, SET_IF_ABSENT, UPDATE, RENEW -> write(event);
            case REMOVE -> remove(event.id());
            case CLEAR_TAG -> removeIf(node -> node.hasTag(event.tags()[0]));
        }
        while (bytes() > MAX_BYTES) {
            lowerRate();
        }
        // The entries have become heavier than those for which the rate was chosen.
        if (largest.evictions() != evictions && bytes() < MAX_BYTES / 4) {
            raiseRate(2);
        }
        return work;
    }

    private void advanceTo(long reading) {
        if (reading == lastReading || reading == Time.UNREAD) {
            return;
        }
        now += lastReading == Time.UNREAD ? 0 : reading - lastReading;
        lastReading = reading;
        for (Miniature miniature : miniatures) {
            miniature.advanceTo(now);
        }
    }

    private void read(Event event) {
        boolean realHit = event.type() != Event.Type.MISS;
        int hits = 0;
        MiniatureNode known = null;
        for (int index = 0; index < MINIATURES; index++) {
            MiniatureNode node = miniatures[index].read(event.id());
            if (node != null) {
                hits |= 1 << index;
                known = node;
            }
        }
        if (realHit) {
            hits |= storeWhereMissed(event, hits, known);
        } else {
            fills.recordMiss(event.id(), known != null);
        }
        if (event.type() != Event.Type.USE) {
            estimator.record(realHit, hits, samplingRate());
        }
    }

    /**
     * Stores a key that the real cache hit in the miniatures that missed it. Returns a bit for each of them that is
     * warming up, whose miss counts as a hit because it may never have seen the key.
     */
    private int storeWhereMissed(Event hit, int hits, @Nullable MiniatureNode known) {
        int warmingUp = 0;
        for (int index = 0; index < MINIATURES; index++) {
            Miniature miniature = miniatures[index];
            if ((hits >> index & 1) == 1) {
                continue;
            }
            if (miniature.isWarmingUp()) {
                warmingUp |= 1 << index;
            } else if (!fills.programFillsMisses()) {
                continue;
            }
            long lifetime = known == null ? hit.lifetime() : known.lifetime();
            int[] tags = known == null ? KeyHashes.NO_TAGS : known.tags();
            miniature.write(hit.id(), null, hit.weight(), Deadlines.end(now, lifetime), lifetime, tags);
            work++;
        }
        return warmingUp;
    }

    private void write(Event event) {
        Event.Type type = event.type();
        boolean fill = type == Event.Type.SET && fills.recordWrite(event.id(), miniatures[0].size());
        for (Miniature miniature : miniatures) {
            MiniatureNode old = miniature.find(event.id());
            boolean skip = old == null
                    ? type == Event.Type.RENEW
                    : type == Event.Type.SET_IF_ABSENT || (fill && event.lifetime() > 0 && !isRefreshDue(old));
            if (skip) {
                continue;
            }
            long endOfLife = type == Event.Type.UPDATE && old != null
                    ? Math.min(old.endOfLife(), Deadlines.end(now, event.limit()))
                    : Deadlines.end(now, event.lifetime());
            long lifetime = type == Event.Type.SET || old == null ? event.lifetime() : old.lifetime();
            miniature.write(event.id(), old, event.weight(), endOfLife, lifetime, event.tags());
            work += old == null ? 1 : 0;
        }
    }

    /** A hit on such a node would have reloaded the key, as the real cache's miss did. */
    private boolean isRefreshDue(MiniatureNode node) {
        return node.endOfLife() != Deadlines.NEVER
                && node.lifetime() - Deadlines.until(node.endOfLife(), now) >= options.refreshDelay(node.lifetime());
    }

    private void remove(long id) {
        for (Miniature miniature : miniatures) {
            MiniatureNode node = miniature.find(id);
            if (node != null) {
                miniature.remove(node);
            }
        }
    }

    private void removeIf(Predicate<MiniatureNode> test) {
        for (Miniature miniature : miniatures) {
            work += miniature.size() / VISITS_PER_UNIT;
            miniature.removeIf(test);
        }
    }

    private int bytes() {
        int bytes = 0;
        for (Miniature miniature : miniatures) {
            bytes += miniature.bytes();
        }
        return bytes;
    }

    /** The keys that stay in the sample keep their history, so this loses nothing but precision. */
    private void lowerRate() {
        threshold = threshold * 7 / 8;
        removeIf(node -> KeyHashes.positionOf(node.id) >= threshold);
        resize();
    }

    private void raiseRate(double factor) {
        if (threshold < KeyHashes.POSITIONS) {
            threshold = (long) Math.min(KeyHashes.POSITIONS, Math.max(threshold, 1) * factor);
            resize();
            startWarmingUp();
        }
    }

    private void resize() {
        for (int index = 0; index < MINIATURES; index++) {
            miniatures[index].resize(maximumOf(index, maximum), samplingRate());
        }
    }
}
