package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** The notifications of values that the cache was given and did not store. The model test covers most of them. */
class UnstoredValueTest extends CacheFixture {
    private final Cache<String, String> cache = cache(b -> b.maximumWeight(9, (key, value) -> value.length()));

    private void loadWhile(String key, Runnable meanwhile) {
        cache.get(key, same -> {
            meanwhile.run();
            return "loaded";
        });
    }

    private void assertNotified(String... expected) {
        cache.cleanUp();
        assertThat(notifications).containsExactlyInAnyOrder(expected);
    }

    @Test
    void loadInVainIsNotifiedByWhatBeatItFirst() {
        loadWhile("a", () -> {
            cache.remove("a");
            cache.set("a", "1");
        });
        loadWhile("b", () -> {
            cache.set("b", "2");
            cache.remove("b");
        });
        assertNotified("a=loaded REMOVED", "b=loaded REPLACED", "b=2 REMOVED");
    }

    @Test
    void instanceThatIsCachedOrTurnedDownIsNotNotified() {
        loadWhile("a", () -> cache.set("a", "loaded"));
        cache.setIfAbsent("a", "second");
        cache.setIfAbsent("b", "much too heavy");
        cache.asMap().putIfAbsent("a", "third");
        cache.asMap().replace("b", "fourth");
        assertNotified();
    }

    @Test
    void valueThatABulkLoaderWasNotAskedForIsNotified() {
        cache.set("cached", "1");
        cache.getAll(List.of("a"), keys -> Map.of("a", "2", "cached", "1", "extra", "3"));
        assertNotified("extra=3 REMOVED");
    }

    @Test
    void closedCacheNotifiesOfWhatItIsGiven() {
        cache.close();
        cache.set("a", "1");
        cache.asMap().put("b", "2");
        cache.get("c", key -> "3");
        assertNotified("a=1 REMOVED", "b=2 REMOVED", "c=3 REMOVED");
    }

    @Test
    void listenerThatWritesADeadValueBackIsNotCalledAgain() {
        AtomicReference<Cache<String, String>> self = new AtomicReference<>();
        self.set(cache(b -> b.expiresAt((key, value) -> at(0)).onRemoval((key, value, cause) -> {
            notifications.add(key + " " + cause);
            if (notifications.size() < 10) {
                self.get().set(key, value);
            }
        })));
        self.get().set("a", "1");
        self.get().cleanUp();
        assertThat(notifications).containsExactly("a EXPIRED");
    }

    @Test
    void valueThatAListenerWritesInVainIsNotifiedOnce() {
        AtomicReference<Cache<String, String>> self = new AtomicReference<>();
        self.set(cache(b -> b.onRemoval((key, value, cause) -> {
            notifications.add(key + " " + cause);
            self.get().set(key + "+", value, ms(0));
        })));
        self.get().set("a", "1");
        self.get().remove("a");
        soon().until(() -> notifications.size() == 2);
        self.get().cleanUp();
        assertThat(notifications).containsExactly("a REMOVED", "a+ EXPIRED");
    }
}
