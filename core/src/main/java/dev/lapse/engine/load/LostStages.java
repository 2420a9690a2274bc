package dev.lapse.engine.load;

import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;

/**
 * Finds the asynchronous loads whose stage has been garbage collected without completing. Such a load can never end,
 * and would otherwise stay registered for ever. Any thread.
 */
final class LostStages<K, V> {
    /** More than one, so that new loads cannot outrun the search. */
    private static final int CHECKS_PER_LOAD = 4;

    private final LoadRegistry<K, V> registry;
    private final ReferenceQueue<Object> lost = new ReferenceQueue<>();

    private final class Watch extends WeakReference<Object> {
        final Load<K, V> load;

        Watch(Load<K, V> load, Object action) {
            super(action, lost);
            this.load = load;
        }
    }

    LostStages(LoadRegistry<K, V> registry) {
        this.registry = registry;
    }

    /** Watches a load through the action that finishes it, to which only its stage refers. */
    void watch(Load<K, V> load, Object action) {
        load.waiters().watch = new Watch(load, action);
        forget(CHECKS_PER_LOAD);
    }

    /** Unregisters up to a number of lost loads. */
    @SuppressWarnings("unchecked") // Only watches use the queue.
    void forget(int most) {
        for (int i = 0; i < most; i++) {
            Watch watch = (Watch) lost.poll();
            if (watch == null) {
                return;
            }
            Load<K, V> load = watch.load;
            if (!load.isDone()) {
                registry.unregister(load);
                if (load.refreshed != null) {
                    load.error = new IllegalStateException("the loader's stage was dropped without being completed");
                    load.runCallbacks();
                }
            }
        }
    }
}
