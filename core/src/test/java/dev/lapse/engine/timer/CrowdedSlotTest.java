package dev.lapse.engine.timer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import org.junit.jupiter.api.Test;

/** What a cache pays for a few due entries among many with nearby deadlines, in batches of timers. */
class CrowdedSlotTest extends CacheFixture {
    private static final int ENTRIES = 200_000;
    private static final int DUE = 357;
    private static final long HOUR = 3_600_000;

    @Test
    void fewDueEntriesCostFewBatches() {
        Cache<Integer, Integer> cache = build(withSegments(withoutListener(this.<Integer, Integer>builder()), 1));
        for (int key = 0; key < ENTRIES; key++) {
            cache.set(key, key, ms(HOUR + key / DUE));
        }
        clock.advance(HOUR);

        int batches = 1;
        while (reap(cache, clock.now)) {
            batches++;
        }

        // Cascading every timer would take more than 1,500 batches.
        assertThat(batches).isLessThan(40);
        assertThat(validate(cache)).isEqualTo(ENTRIES - DUE);
        assertThat(cache.count()).isEqualTo(ENTRIES - DUE);
    }
}
