package dev.lapse.engine.load;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link ReadThrough#getAll}. It runs its own attempts before it waits for any other, so that overlapping
 * calls cannot wait for each other. For one thread.
 */
final class BlockingBulkRead<K, V> {
    private final Loads<K, V> loads;
    private final @Nullable Refresher<K, V> refresher;
    private final Source<K, V> source;
    private final BulkRounds<K, V> rounds;

    BlockingBulkRead(
            Loads<K, V> loads, @Nullable Refresher<K, V> refresher, Source<K, V> source, Iterable<? extends K> keys) {
        this.loads = loads;
        this.refresher = refresher;
        this.source = source;
        rounds = new BulkRounds<>(loads, refresher, source, keys);
    }

    Map<K, V> getAll() {
        while (!rounds.isComplete()) {
            List<LoadRequest<K, V>> pending = new ArrayList<>();
            for (BulkRounds.Batch<K> batch : rounds.beginRound()) {
                if (source.isAsync()) {
                    pending.addAll(start(batch));
                } else {
                    await(start(batch));
                }
            }
            await(pending);
            if (refresher != null) {
                refresher.await(rounds.refreshes, rounds.refreshesStartNanos);
            }
            rounds.endRound();
        }
        return rounds.answers();
    }

    private List<LoadRequest<K, V>> start(BulkRounds.Batch<K> batch) {
        return rounds.start(batch, attempts -> new LoaderCall<>(loads, source, attempts).runHere());
    }

    private void await(List<LoadRequest<K, V>> requests) {
        List<K> alone = new ArrayList<>();
        try {
            for (LoadRequest<K, V> request : requests) {
                boolean hasJoined = !request.isAttempt;
                rounds.takeResult(request.key, hasJoined ? loads.await(request) : loads.awaitOwn(request));
                if (hasJoined && request.isAttempt) {
                    alone.add(request.key);
                }
            }
        } catch (RuntimeException failure) {
            requests.forEach(LoadRequest::giveUp);
            throw failure;
        }
        if (!alone.isEmpty()) {
            await(start(new BulkRounds.Batch<>(List.of(), alone)));
        }
    }
}
