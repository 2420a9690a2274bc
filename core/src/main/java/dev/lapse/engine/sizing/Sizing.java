package dev.lapse.engine.sizing;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import java.util.Collections;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jctools.queues.atomic.MpscAtomicArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Takes the calls on one cache, and gives its estimates. Any thread that holds no lock of the cache.
 *
 * <p>A call on a sampled key queues an {@link Event}. The caller that finds a batch of them applies it, unless another
 * thread is doing so. Such calls never wait: if the queue is full, they drop their events until it has been emptied.
 * Only {@link #hitRates}, {@link #setMaximum} and {@link #clear} wait for the lock, under which no user's code runs.
 */
public final class Sizing {
    private static final int QUEUE_SIZE = 1024;
    private static final int BATCH = 32;

    /** The most events that one call on a key applies. */
    private static final int MAX_BATCH = 128;

    /** Such a call also stops after this much {@linkplain WorkBudget work}, which one tag clear can exceed. */
    private static final int MAX_BATCH_WORK = 1024;

    private final Time time;
    private final Simulation.Options options;
    private final RequestCounter counter = new RequestCounter();
    private final MpscAtomicArrayQueue<Event> queue = new MpscAtomicArrayQueue<>(QUEUE_SIZE);
    private final ReentrantLock lock = new ReentrantLock();
    private final WorkBudget budget;

    @GuardedBy("lock")
    private final Estimator estimator = new Estimator(counter, Simulation.MINIATURES);

    /** Null during a change, and after one that failed. */
    @GuardedBy("lock")
    private @Nullable Simulation simulation;

    @GuardedBy("lock")
    private long maximum;

    /** A key is sampled if its position is below this threshold, which is 0 during a pause. */
    private volatile long threshold = KeyHashes.POSITIONS;

    private volatile boolean overflowed;

    /** Until a value has a deadline, no event needs to read the clock. */
    private volatile boolean timed;

    public Sizing(Settings<?, ?> settings, Time time) {
        this.time = time;
        options = Simulation.Options.of(settings);
        maximum = settings.maximum();
        simulation = new Simulation(options, maximum, estimator);
        timed = settings.idleTimeout != null;
        LongSupplier nanoTime = settings.sizingNanoTime;
        budget = new WorkBudget(nanoTime == null ? System::nanoTime : nanoTime);
    }

    /** Counts a request, whether its key is sampled or not. */
    public void countRequest(boolean hit) {
        if (counter.count(hit) && isPaused() && budget.isPauseOver()) {
            tryResume();
        }
    }

    /** Tells whether the calls on a key must be recorded. */
    public boolean isSampled(Object key) {
        long below = threshold;
        return below != 0 && KeyHashes.position(key) < below;
    }

    /** Records a call that found an entry with the given weight and end of life. */
    public void recordHit(Event.Type type, Object key, long weight, long endOfLife) {
        long now = now();
        long left = timeUntil(endOfLife, now);
        add(new Event(type, KeyHashes.id(key), now, weight, left, left, KeyHashes.NO_TAGS));
    }

    public void recordMiss(Object key) {
        add(new Event(Event.Type.MISS, KeyHashes.id(key), now(), 0, 0, 0, KeyHashes.NO_TAGS));
    }

    /** Records a write whose lifetime ends after a TTL or at a deadline, whichever comes first. */
    public void recordWrite(Event.Type type, Object key, long weight, long ttl, long deadline, Set<?> tags) {
        if (!timed && Math.min(ttl, deadline) != Deadlines.NEVER) {
            timed = true;
        }
        long now = now();
        long limit = timeUntil(deadline, now);
        add(new Event(type, KeyHashes.id(key), now, weight, Math.min(ttl, limit), limit, KeyHashes.ofTags(tags)));
    }

    public void recordRemoval(Object key) {
        add(new Event(Event.Type.REMOVE, KeyHashes.id(key), Time.UNREAD, 0, 0, 0, KeyHashes.NO_TAGS));
    }

    public void clearTag(Object tag) {
        if (!isPaused()) {
            add(new Event(Event.Type.CLEAR_TAG, 0, Time.UNREAD, 0, 0, 0, KeyHashes.ofTags(Set.of(tag))));
            // The event takes as long as a whole batch of others.
            tryApply();
        }
    }

    /** Empties the miniatures, even during a pause. */
    public void clear() {
        lock.lock();
        try {
            change(current -> {
                current.clear();
                if (isPaused()) {
                    current.startWarmingUp();
                }
            });
        } finally {
            lock.unlock();
        }
    }

    /** Follows the cache's maximum, which is read under the lock so that racing changes end with the last. */
    public void setMaximum(LongSupplier current) {
        lock.lock();
        try {
            long newMaximum = current.getAsLong();
            if (newMaximum != maximum) {
                maximum = newMaximum;
                change(resized -> resized.setMaximum(newMaximum));
                estimator.restart();
                resume();
            }
        } finally {
            lock.unlock();
        }
    }

    /** See {@code Cache.sizing}. */
    public SortedMap<Long, Double> hitRates() {
        lock.lock();
        try {
            apply(QUEUE_SIZE, Integer.MAX_VALUE);
            double[] rates = estimator.hitRates();
            SortedMap<Long, Double> byMaximum = new TreeMap<>();
            for (int index = 0; index < Simulation.MINIATURES; index++) {
                byMaximum.put(Simulation.maximumOf(index, maximum), rates[index]);
            }
            byMaximum.put(maximum, rates[Simulation.MINIATURES]);
            return Collections.unmodifiableSortedMap(byMaximum);
        } finally {
            lock.unlock();
        }
    }

    private long now() {
        return timed ? time.now() : Time.UNREAD;
    }

    private static long timeUntil(long deadline, long now) {
        if (deadline == Deadlines.NEVER) {
            return deadline;
        }
        return Deadlines.isExpired(deadline, now) ? 0 : Deadlines.until(deadline, now);
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private void add(Event event) {
        if (overflowed || !queue.offer(event)) {
            // One long gap distorts less than many short ones, which would part misses from the writes that follow.
            overflowed = true;
            if (event.type() == Event.Type.HIT || event.type() == Event.Type.MISS) {
                counter.countDropped();
            }
            tryApply();
        } else if (queue.size() >= BATCH && !tryApply() && queue.size() > QUEUE_SIZE / 4) {
            // The lock's holder is falling behind, or has lost its processor. Slowing down a little avoids most gaps.
            Thread.yield();
        }
    }

    private boolean tryApply() {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            apply(MAX_BATCH, MAX_BATCH_WORK);
        } finally {
            lock.unlock();
        }
        return true;
    }

    /** Applies queued events, and pauses if they have used up the budget. */
    @GuardedBy("lock")
    private void apply(int maxEvents, int maxWork) {
        Simulation current = takeSimulation();
        budget.startBatch();
        int work = current.applyQueued(queue, maxEvents, maxWork);
        simulation = current;
        if (overflowed && queue.isEmpty()) {
            overflowed = false;
        }
        if (isPaused()) {
            return;
        }
        if (budget.endBatch(work)) {
            if (!budget.payForBlock(current.samplingRate())) {
                estimator.pause();
                threshold = 0;
                return;
            }
            estimator.startPeriod();
        }
        if (threshold != current.threshold()) {
            threshold = current.threshold();
        }
    }

    private boolean isPaused() {
        return threshold == 0;
    }

    /** The estimator goes on ignoring requests until the next block has ended, so that the miniatures can catch up. */
    private void tryResume() {
        if (lock.tryLock()) {
            try {
                resume();
            } finally {
                lock.unlock();
            }
        }
    }

    @GuardedBy("lock")
    private void resume() {
        if (isPaused()) {
            change(current -> {
                current.skipTime();
                threshold = current.threshold();
            });
        }
    }

    /** Makes a change to the simulation, after the events that are queued. */
    @GuardedBy("lock")
    private void change(Consumer<Simulation> change) {
        apply(QUEUE_SIZE, Integer.MAX_VALUE);
        Simulation current = takeSimulation();
        change.accept(current);
        simulation = current;
    }

    /**
     * The caller puts the simulation back once it has changed it. If the change throws, the next caller starts anew.
     */
    @GuardedBy("lock")
    private Simulation takeSimulation() {
        Simulation current = simulation;
        simulation = null;
        if (current == null) {
            current = new Simulation(options, maximum, estimator);
            current.startWarmingUp();
        }
        return current;
    }
}
