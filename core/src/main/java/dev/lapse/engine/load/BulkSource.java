package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.store.Store;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A loader that takes a set of keys, and returns a map or a stage of one. Any thread. */
record BulkSource<K, V>(Function<? super Set<K>, ?> loader, boolean isAsync) implements Source<K, V> {

    @Override
    public boolean isBulk() {
        return true;
    }

    @Override
    public @Nullable Object load(K key) {
        return loader.apply(Set.of(key));
    }

    @Override
    public @Nullable Object call(List<LoadRequest<K, V>> requests) {
        Set<K> keys = new LinkedHashSet<>();
        requests.forEach(request -> keys.add(request.key));
        return loader.apply(keys);
    }

    @Override
    public Throwable forBlockingCaller(Throwable failure) {
        return LoaderSource.wrapIfChecked(failure);
    }

    @Override
    @SuppressWarnings("unchecked") // The map is only asked for keys, whatever their type.
    public void deliver(List<LoadRequest<K, V>> requests, @Nullable Object answer) {
        Map<K, @Nullable V> loaded = (Map<K, @Nullable V>) requireNonNull(answer, "the loader returned no map");
        requests.forEach(request -> request.value = loaded.get(request.key));
        Store<K, V> store = requests.get(0).store;
        if (store.removals.hasListener()) {
            // The values of keys that the loader was not asked for are never stored.
            Set<@Nullable V> asked = Collections.newSetFromMap(new IdentityHashMap<>());
            requests.forEach(request -> asked.add(request.value));
            loaded.forEach((key, value) -> {
                if (key != null && value != null && !asked.contains(value)) {
                    store.discard(key, value, null);
                }
            });
        }
    }
}
