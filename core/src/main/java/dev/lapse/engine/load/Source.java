package dev.lapse.engine.load;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A user's loader, whichever its form. Any thread. */
public interface Source<K, V> {
    /**
     * Calls the loader for a missing key, and returns its answer: a value or, if {@link #isBulk}, a map. If {@link
     * #isAsync}, it returns a stage of the answer.
     */
    @Nullable
    Object load(K key);

    /** As {@link #load}, in one call for all the requests, which may be refreshes. */
    default @Nullable Object call(List<LoadRequest<K, V>> requests) {
        return load(requests.get(0).key);
    }

    /** Sets the {@link LoadRequest#value} of each request from the loader's answer. */
    @SuppressWarnings("unchecked")
    default void deliver(List<LoadRequest<K, V>> requests, @Nullable Object answer) {
        requests.get(0).value = (V) answer;
    }

    /** Tells whether one call can take several requests. */
    default boolean isBulk() {
        return false;
    }

    default boolean isAsync() {
        return false;
    }

    /** Returns what a blocking caller is thrown for the failure of this source's stage. */
    default Throwable forBlockingCaller(Throwable failure) {
        return failure;
    }

    static <K, V> Source<K, V> of(Function<? super K, ? extends @Nullable V> loader) {
        return loader::apply;
    }

    static <K, V> Source<K, V> ofAsync(Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        return new Source<>() {
            @Override
            public Object load(K key) {
                return loader.apply(key);
            }

            @Override
            public boolean isAsync() {
                return true;
            }
        };
    }

    static <K, V> Source<K, V> ofBulk(
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        return new BulkSource<>(loader, false);
    }
}
