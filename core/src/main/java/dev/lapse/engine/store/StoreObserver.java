package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/** Is told of the calls on a store. */
public interface StoreObserver<K, V> {
    void onRead(K key, boolean hit);

    void onUse(K key);

    void onWrite(Write<K, V> write, WriteResult result, boolean expectedValue, boolean isLoad);

    void onRemove(K key);

    void onClear(@Nullable Object tag);
}
