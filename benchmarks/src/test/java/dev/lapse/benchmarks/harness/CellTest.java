package dev.lapse.benchmarks.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Cell.Operation;
import dev.lapse.benchmarks.harness.CellRunner.Subject;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CellTest {
    private static final Object[] INITIAL_KEYS = {1L};

    /** Requests for one key, which are quicker to make than a cell's own. */
    private static Object[] oneKey() {
        Object[] requests = new Object[Workload.REQUESTS];
        Arrays.fill(requests, 1L);
        return requests;
    }

    private static List<String> matching(String pattern) {
        return Cell.ALL.stream()
                .filter(cell -> cell.matches(Pattern.compile(pattern)))
                .map(Cell::name)
                .toList();
    }

    @Test
    void patternMatchesAWholeNameWorkloadOrSetting() {
        assertThat(matching(".*")).hasSize(27).doesNotHaveDuplicates();
        assertThat(matching("churn/ttl")).containsExactly("churn/ttl");
        assertThat(matching("mixed")).containsExactly("mixed/ttl", "mixed/size-only");
        assertThat(matching("listener")).containsExactly("update/listener", "churn/listener");
        assertThat(matching("(read|mixed|update|churn)/(ttl|size-only)")).hasSize(8);
    }

    @Test
    void keysAreSharedOnlyByCellsWithTheSameDistribution() {
        CellKeys keys = new CellKeys(new Cell(Operation.UPDATE, Setting.HOT_KEY));
        assertThat(Cell.ALL.stream().filter(keys::appliesTo).map(Cell::name))
                .containsExactly("update/hot-key", "merge/hot-key");
    }

    @Test
    void meanIsGeometric() {
        assertThat(Samples.geometricMean(List.of(0.5, 8.0))).isCloseTo(2, within(1e-9));
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "TTL_20MS")
    void bothCachesHoldAboutTheSameNumberOfEntries(Setting setting) {
        for (CacheUnderTest cache : List.of(setting.lapse(1000, () -> {}), setting.caffeine(1000, () -> {}))) {
            try (cache) {
                Arrays.stream(Workload.keys(3000)).forEach(cache::load);
                assertThat(cache.cleanUp()).isBetween(850L, 1150L);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void sliceEndsOnlyWhenASlowListenerHasCaughtUp(Subject subject) {
        LongAdder notifications = new LongAdder() {
            @Override
            public void increment() {
                LockSupport.parkNanos(10_000);
                super.increment();
            }
        };
        Cell cell = new Cell(Operation.CHURN, Setting.LISTENER);
        try (CellRunner runner = new CellRunner(cell, subject, oneKey(), INITIAL_KEYS, 1, notifications)) {
            for (int write = 0; write < 1000; write++) {
                runner.cache.set(1L, Value.forKey(1L));
                runner.writesAndMisses.increment();
            }
            runner.finishSlice();
            assertThat(notifications.sum()).isEqualTo(1000);
        }
    }

    @ParameterizedTest
    @EnumSource
    void idleCacheHasNoShortLivedEntryLeft(Subject subject) throws InterruptedException {
        Cell cell = new Cell(Operation.CHURN, Setting.TTL_20MS);
        try (CellRunner runner = new CellRunner(cell, subject, oneKey(), INITIAL_KEYS, 1, new LongAdder())) {
            runner.cache.set(2L, Value.forKey(2L));
            runner.becomeIdle();
            assertThat(runner.cache.cleanUp()).isZero();
        }
    }

    @Test
    void readCellThatMissesIsAnError() {
        Object[] requests = oneKey();
        Cell cell = new Cell(Operation.READ, Setting.MAXIMUM_1000);
        try (CellRunner runner = new CellRunner(cell, Subject.LAPSE, requests, INITIAL_KEYS, 1, new LongAdder())) {
            Arrays.fill(requests, 2L);
            runner.runSlice(0);
            assertThatIllegalStateException().isThrownBy(runner::becomeIdle).withMessageContaining("a read missed");
        }
    }
}
