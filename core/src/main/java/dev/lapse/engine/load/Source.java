package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A user's loader, whichever its form. Any thread. */
public interface Source<K, V> {
    /**
     * Calls the loader once. A blocking loader sets the {@link LoadRequest#value} of each request, and returns null. An
     * asynchronous loader returns the stage of its one request.
     */
    @Nullable
    CompletionStage<? extends @Nullable V> call(List<LoadRequest<K, V>> requests);

    /** Tells whether one call can take several requests. */
    default boolean isBulk() {
        return false;
    }

    static <K, V> Source<K, V> of(Function<? super K, ? extends @Nullable V> loader) {
        return requests -> {
            requests.get(0).value = loader.apply(requests.get(0).key);
            return null;
        };
    }

    static <K, V> Source<K, V> ofAsync(Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        return requests -> requireNonNull(loader.apply(requests.get(0).key), "the loader returned no stage");
    }

    static <K, V> Source<K, V> ofBulk(
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        return new BulkSource<>(loader);
    }
}
