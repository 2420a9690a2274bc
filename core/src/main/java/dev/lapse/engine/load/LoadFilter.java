package dev.lapse.engine.load;

import static java.util.Objects.requireNonNullElse;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Log;
import dev.lapse.engine.store.Write;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The filter of a {@code removeIf}, or of clearing a tag, that came while a load was running. The load's value is not
 * stored if it matches. A load has a list of these, newest first.
 *
 * <p>The holder of the segment's lock adds a filter. The loading thread tests the filters with no lock, and its write
 * is rejected if another has been added since.
 */
final class LoadFilter<K, V> {
    /** A load that would need more filters is invalidated instead, so that a load that hangs does not collect them. */
    private static final int MAX_PER_LOAD = 64;

    private final Predicate<Write<K, V>> filter;
    private final @Nullable LoadFilter<K, V> older;
    private final int length;

    /** Only for the loading thread. */
    private boolean passed;

    private LoadFilter(Predicate<Write<K, V>> filter, @Nullable LoadFilter<K, V> older) {
        this.filter = filter;
        this.older = older;
        length = older == null ? 1 : older.length + 1;
    }

    /** Returns false if the load has too many filters. */
    static <K, V> boolean tryAdd(Load<K, V> load, Predicate<Write<K, V>> filter) {
        LoadFilter<K, V> added = new LoadFilter<>(filter, load.filters);
        load.filters = added;
        return added.length <= MAX_PER_LOAD;
    }

    static boolean isAnyUntested(Load<?, ?> load) {
        LoadFilter<?, ?> newest = load.filters;
        return newest != null && !newest.passed;
    }

    /** Tests the filters that have not been tested yet. A load that found its key absent matches every filter. */
    static <K, V> boolean anyMatches(Load<K, V> load, Write<K, V> write) {
        for (LoadFilter<K, V> next = load.filters; next != null && !next.passed; next = next.older) {
            if (write.value() == null || next.matches(write)) {
                load.isStale = true;
                load.beatenBy = requireNonNullElse(load.beatenBy, RemovalCause.REMOVED);
                return true;
            }
            next.passed = true;
        }
        return false;
    }

    /** The removal that gave the filter has returned, so nobody could be thrown what it throws. */
    private boolean matches(Write<K, V> write) {
        try {
            return NestingGuard.call(filter::test, write);
        } catch (RuntimeException failure) {
            Log.warn("The filter of a removeIf threw for a value that was loading; the value is not stored", failure);
            return true;
        }
    }
}
