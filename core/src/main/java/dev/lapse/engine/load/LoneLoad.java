package dev.lapse.engine.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Placeholder;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The placeholder of a blocking load that runs on its caller's thread, with no time limit and no lease. Most such loads
 * store a value before any other caller has asked for the key, and then need no {@link LoadRequest}, {@link Load} or
 * {@link LoaderCall}. Those are created once anything else happens, and the load goes on like any other.
 *
 * <p>Another thread first asks for the {@link #claimant} under the segment's lock, while the placeholder is in force.
 * Storing the value ends the placeholder under that lock, so the loading thread then knows whether anyone has asked.
 */
final class LoneLoad<K, V> extends Placeholder<K, V> {
    private final Loads<K, V> loads;
    private final Thread thread = Thread.currentThread();
    private final long startedAt;

    /** Null while the load is alone. It is set under this object's monitor. */
    private volatile @Nullable LoadRequest<K, V> attempt;

    /** What kept the load from running to its end, if that was not the loader. */
    @GuardedBy("this")
    private @Nullable Throwable error;

    LoneLoad(Loads<K, V> loads, K key) {
        super(key, Deadlines.NEVER);
        this.loads = loads;
        startedAt = loads.store.now();
    }

    @Override
    public Claimant claimant() {
        return attempt().load;
    }

    private synchronized LoadRequest<K, V> attempt() {
        LoadRequest<K, V> known = attempt;
        if (known == null) {
            known = new LoadRequest<>(loads.store, this, thread, startedAt);
            if (error != null) {
                known.fail(error);
            }
            attempt = known;
        }
        return known;
    }

    /** Calls the loader for the thread that has claimed the key, and returns the value or throws the failure. */
    @SuppressWarnings("unchecked") // The answer of a source that is neither bulk nor asynchronous is a value.
    @Nullable
    V run(Source<K, V> source) {
        Store<K, V> store = loads.store;
        CallContext context = null;
        V value = null;
        Throwable failure = null;
        long nanos;
        LoaderCall<K, V> call = null;
        try {
            context = CallContext.enterLoad(store.removals);
            long start = loads.nanoTimeForStats();
            try {
                value = (V) source.load(key());
            } catch (Throwable thrown) {
                failure = thrown;
            }
            nanos = loads.nanoTimeForStats() - start;
            Write<K, V> pending = null;
            try {
                pending = value == null ? null : store.claims.tryInsert(this, value);
            } catch (Throwable thrown) {
                failure = thrown;
            }
            boolean isStored = value != null && pending == null && failure == null;
            if (!isStored || attempt != null) {
                LoadRequest<K, V> own = attempt();
                own.value = value;
                own.write = pending;
                own.isStored = isStored;
                if (failure != null) {
                    loads.discard(own, false);
                }
                call = new LoaderCall<>(loads, source, List.of(own));
            }
        } catch (Throwable thrown) {
            abandon(thrown, context);
            throw thrown;
        }
        if (call != null) {
            call.finishAfterLoader(context, failure, nanos);
            return attempt().ownResult().get(store.time);
        }
        context.exit();
        if (store.stats != null) {
            store.stats.recordLoad(nanos, false);
        }
        store.removals.afterLoad(context);
        return value;
    }

    /** Makes any waiters start again, even if there is no memory to create the attempt. */
    private void abandon(Throwable cause, @Nullable CallContext context) {
        if (context != null) {
            context.exit();
        }
        LoadRequest<K, V> known;
        synchronized (this) {
            error = cause;
            known = attempt;
        }
        if (known == null) {
            loads.store.claims.abandon(this);
        } else {
            known.abandon(cause);
        }
    }
}
