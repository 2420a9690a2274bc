package dev.lapse.jcache;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import javax.cache.management.CacheStatisticsMXBean;

/** One cache's statistics as JCache defines them. They count only while they are enabled. Any thread. */
final class Statistics implements CacheStatisticsMXBean {
    /** What {@link #start} returns while the statistics are off. */
    private static final long OFF = Long.MIN_VALUE;

    private final Entries<?, ?> entries;
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final Calls gets = new Calls();
    private final Calls puts = new Calls();
    private final Calls removals = new Calls();
    private volatile boolean enabled;

    /** The store counts its evictions all the time. This is how many of those are not to be reported. */
    @GuardedBy("this")
    private long evictionsLeftOut;

    @GuardedBy("this")
    private long evictionsWhenDisabled;

    private static final class Calls {
        final LongAdder count = new LongAdder();
        final LongAdder nanos = new LongAdder();

        void record(long started) {
            if (started != OFF) {
                count.increment();
                nanos.add(System.nanoTime() - started);
            }
        }

        float averageMicros() {
            return ratio(nanos.sum(), count.sum()) / 1000;
        }

        void clear() {
            count.reset();
            nanos.reset();
        }
    }

    Statistics(Entries<?, ?> entries) {
        this.entries = entries;
    }

    boolean isEnabled() {
        return enabled;
    }

    synchronized void setEnabled(boolean enable) {
        evictionsWhenDisabled = getCacheEvictions();
        evictionsLeftOut = entries.store.stats().evictions() - evictionsWhenDisabled;
        enabled = enable;
    }

    /** Returns the argument for the methods that record a call. */
    long start() {
        return enabled ? System.nanoTime() : OFF;
    }

    void recordGet(boolean hit, long started) {
        gets.record(started);
        if (started != OFF) {
            (hit ? hits : misses).increment();
        }
    }

    void recordPut(long started) {
        puts.record(started);
    }

    void recordRemoval(long started) {
        removals.record(started);
    }

    @Override
    public synchronized void clear() {
        hits.reset();
        misses.reset();
        List.of(gets, puts, removals).forEach(Calls::clear);
        evictionsWhenDisabled = 0;
        evictionsLeftOut = entries.store.stats().evictions();
    }

    @Override
    public long getCacheHits() {
        return hits.sum();
    }

    @Override
    public float getCacheHitPercentage() {
        return ratio(100 * getCacheHits(), getCacheGets());
    }

    @Override
    public long getCacheMisses() {
        return misses.sum();
    }

    @Override
    public float getCacheMissPercentage() {
        return ratio(100 * getCacheMisses(), getCacheGets());
    }

    @Override
    public long getCacheGets() {
        return gets.count.sum();
    }

    @Override
    public long getCachePuts() {
        return puts.count.sum();
    }

    @Override
    public long getCacheRemovals() {
        return removals.count.sum();
    }

    @Override
    public synchronized long getCacheEvictions() {
        return enabled ? entries.store.stats().evictions() - evictionsLeftOut : evictionsWhenDisabled;
    }

    @Override
    public float getAverageGetTime() {
        return gets.averageMicros();
    }

    @Override
    public float getAveragePutTime() {
        return puts.averageMicros();
    }

    @Override
    public float getAverageRemoveTime() {
        return removals.averageMicros();
    }

    private static float ratio(long part, long whole) {
        return whole == 0 ? 0 : (float) part / whole;
    }
}
