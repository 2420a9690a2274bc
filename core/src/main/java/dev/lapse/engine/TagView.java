package dev.lapse.engine;

import dev.lapse.Tagged;
import dev.lapse.engine.store.Store;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** Implements {@link Tagged}. Any thread. */
final class TagView<K, V> implements Tagged<K, V> {
    private final Store<K, V> store;
    private final Object tag;

    TagView(Store<K, V> store, Object tag) {
        this.store = store;
        this.tag = tag;
    }

    @Override
    public Map<K, V> entries() {
        Map<K, V> entries = new LinkedHashMap<>();
        store.entriesWith(tag).forEach(entry -> entries.put(entry.key(), entry.value()));
        return Collections.unmodifiableMap(entries);
    }

    @Override
    public long count() {
        return store.entriesWith(tag).size();
    }

    @Override
    public void clear() {
        store.clearTag(tag);
    }
}
