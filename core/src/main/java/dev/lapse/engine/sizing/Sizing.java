package dev.lapse.engine.sizing;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.StoreObserver;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.WriteResult;
import java.util.Collections;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jctools.queues.atomic.MpscAtomicArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Observes one cache's store, and gives its estimates. Any thread that holds no lock of the cache.
 *
 * <p>A call on a sampled key queues an {@link Event}. The caller that finds a batch of them applies it, unless another
 * thread is doing so. Such calls never wait: if the queue is full, they drop their events until it has been emptied.
 * Only {@link #hitRates}, {@link #onNewMaximum} and clearing the cache wait for the lock. The only code of the user's
 * that runs under the lock is that which hashes and compares keys and tags.
 *
 * <p>If a key, a tag or the clock fails, or memory runs out, the estimates go without that call.
 */
public final class Sizing<K, V> implements StoreObserver<K, V> {
    private static final int QUEUE_SIZE = 1024;
    private static final int BATCH = 32;

    /** A call on a key stops applying events after this much {@linkplain WorkBudget work}. */
    private static final int MAX_BATCH_WORK = 512;

    private final Supplier<Store<K, V>> store;
    private final Time time;
    private final RequestCounter counter = new RequestCounter();
    private final MpscAtomicArrayQueue<Event> queue = new MpscAtomicArrayQueue<>(QUEUE_SIZE);
    private final ReentrantLock lock = new ReentrantLock();
    private final WorkBudget budget;

    @GuardedBy("lock")
    private final Estimator estimator = new Estimator(counter);

    @GuardedBy("lock")
    private final Simulation simulation;

    /** The simulation's threshold for sampling a key, or 0 during a pause. */
    private volatile long threshold = Simulation.POSITIONS;

    private volatile boolean overflowed;

    /** Until a value has a deadline, no event needs to read the clock. */
    private volatile boolean timed;

    /** Takes a supplier of the observed store, because that is created after its observer. */
    public Sizing(Settings<K, V> settings, Supplier<Store<K, V>> store) {
        this.store = store;
        time = new Time(settings);
        simulation = new Simulation(settings, estimator);
        timed = settings.idleTimeout != null;
        budget = new WorkBudget(settings.sizingNanoTime == null ? System::nanoTime : settings.sizingNanoTime);
    }

    @Override
    public void onRead(K key, boolean hit) {
        if (counter.count(hit) && isPaused() && budget.isPauseOver()) {
            tryApply();
        }
        record(hit ? Event.Type.HIT : Event.Type.MISS, key);
    }

    @Override
    public void onUse(K key) {
        record(Event.Type.USE, key);
    }

    @Override
    public void onRemove(K key) {
        record(Event.Type.REMOVE, key);
    }

    private void record(Event.Type type, K key) {
        try {
            if (!isSampled(key)) {
                return;
            }
            long now = now();
            if (type == Event.Type.MISS || type == Event.Type.REMOVE) {
                add(new Event(type, key, now, Item.NONE, 0));
                return;
            }
            Snapshot<K, V> hit = peek(key);
            if (hit != null) {
                Item item = new Item(hit.weight(), Miniature.timeUntil(hit.endOfLife(time), now), Set.of());
                // The cache keeps its own instance of the key alive anyway.
                add(new Event(type, hit.key(), now, item, 0));
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    /** A value that was too heavy to keep counts as written, since a larger cache may have kept it. */
    @Override
    public void onWrite(Write<K, V> write, WriteResult result, boolean expectedValue, boolean isLoad) {
        try {
            if (!isSampled(write.key())) {
                return;
            }
            Event.Type type = isLoad && expectedValue ? Event.Type.RENEW : typeOf(write);
            if (result == WriteResult.NO_LIVE_VALUE) {
                onRemove(write.key());
            } else if (result != WriteResult.REJECTED) {
                add(type, write);
            } else if (type == Event.Type.SET && write.kind() != Write.Kind.COMPUTE && !expectedValue && !isLoad) {
                // The key was present, but a smaller cache may have lacked it and stored the value.
                add(Event.Type.SET_IF_ABSENT, write);
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    private Event.Type typeOf(Write<K, V> write) {
        if (write.kind() == Write.Kind.MOVE_DEADLINE) {
            return Event.Type.RENEW;
        }
        Snapshot<K, V> computed = write.kind() == Write.Kind.COMPUTE ? peek(write.key()) : null;
        boolean keepsLimit = write.kind() == Write.Kind.UPDATE || (computed != null && computed.hasGivenLimit());
        return keepsLimit ? Event.Type.UPDATE : Event.Type.SET;
    }

    @Override
    public void onClear(@Nullable Object tag) {
        try {
            if (tag == null) {
                clear();
            } else if (!isPaused()) {
                add(new Event(Event.Type.CLEAR_TAG, tag, Time.UNREAD, Item.NONE, 0));
                // The event takes as long as a whole batch of others.
                tryApply();
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    /** Empties the miniatures, even during a pause. */
    private void clear() {
        lock.lock();
        try {
            apply(Integer.MAX_VALUE);
            simulation.clear();
            if (isPaused()) {
                simulation.startWarmingUp();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Follows the store's maximum, which is read under the lock so that racing changes end with the last. */
    public void onNewMaximum() {
        lock.lock();
        try {
            long maximum = store.get().maximum();
            if (maximum != simulation.maximum) {
                apply(Integer.MAX_VALUE);
                estimator.restart();
                simulation.setMaximum(maximum);
                sample();
            }
        } catch (Throwable ignored) {
            // See the class comment.
        } finally {
            lock.unlock();
        }
    }

    /** See {@code Cache.sizing}. */
    public SortedMap<Long, Double> hitRates() {
        lock.lock();
        try {
            apply(Integer.MAX_VALUE);
            return Collections.unmodifiableSortedMap(estimator.hitRates(simulation.maximum));
        } finally {
            lock.unlock();
        }
    }

    private boolean isPaused() {
        return threshold == 0;
    }

    private boolean isSampled(K key) {
        long below = threshold;
        return below != 0 && Simulation.position(key) < below;
    }

    private @Nullable Snapshot<K, V> peek(K key) {
        return store.get().reader.snapshot(key, Reader.Mode.PEEK);
    }

    private long now() {
        return timed ? time.now() : Time.UNREAD;
    }

    private void add(Event.Type type, Write<K, V> write) {
        long ttl = Deadlines.NEVER;
        long deadline = time.deadlineAt(write.ownExpiry());
        switch (write.kind()) {
            case SET_INSTANT, MOVE_DEADLINE -> deadline = Math.min(deadline, time.deadlineAt(write.limit()));
            case SET_DEADLINE, RESUME -> deadline = Math.min(deadline, write.limit());
            default -> ttl = write.limit();
        }
        if (!timed && Math.min(ttl, deadline) != Deadlines.NEVER) {
            timed = true;
        }
        long now = now();
        long limit = Miniature.timeUntil(deadline, now);
        add(new Event(type, write.key(), now, new Item(write.weight(), Math.min(ttl, limit), write.tags()), limit));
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
            apply(MAX_BATCH_WORK);
        } catch (Throwable ignored) {
            // See the class comment.
        } finally {
            lock.unlock();
        }
        return true;
    }

    /** Applies queued events, and begins or ends a pause as the budget says. */
    @GuardedBy("lock")
    private void apply(int maxWork) {
        budget.startBatch();
        int work = simulation.applyQueued(queue, maxWork);
        if (overflowed && queue.isEmpty()) {
            overflowed = false;
        }
        if (isPaused()) {
            // The estimator ignores requests until the next block has ended, so that the miniatures can catch up.
            if (queue.isEmpty() && budget.isPauseOver()) {
                sample();
            }
        } else if (!budget.endBatch(work)) {
            sample();
        } else if (budget.payForBlock(simulation.samplingRate())) {
            estimator.startPeriod();
        } else {
            estimator.pause();
            threshold = 0;
        }
    }

    /** Samples keys at the simulation's rate, which ends any pause. */
    @GuardedBy("lock")
    private void sample() {
        if (isPaused()) {
            simulation.skipTime();
        }
        if (threshold != simulation.threshold) {
            threshold = simulation.threshold;
        }
    }
}
