package dev.lapse.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReuseSampleTest {
    private final ReuseSample sample = new ReuseSample();

    @ParameterizedTest
    @ValueSource(ints = {0, Epochs.MASK - 3000, Integer.MAX_VALUE - 3000, -3000})
    void countsEachKeyInTheSpanOfItsLastUse(int firstEpoch) {
        Random random = new Random(1);
        int[] usages = new int[500];
        int epoch = firstEpoch;
        for (int key = 0; key < usages.length; key++) {
            usages[key] = sample.firstUse(epoch, true);
        }
        for (int step = 1; step <= 6000; step++) {
            sample.startEpoch(++epoch);
            int key = random.nextInt(1 + random.nextInt(usages.length));
            usages[key] = sample.nextUse(usages[key], epoch, true);
            if (step % 97 == 0) {
                assertCounts(usages, epoch);
            }
        }
    }

    private void assertCounts(int[] usages, int epoch) {
        int[][] expected = new int[Ages.SPANS + 1][Usage.TIERS];
        for (int usage : usages) {
            expected[Usage.span(usage, epoch)][Usage.tier(usage)]++;
        }
        for (int span = 0; span < Ages.SPANS; span++) {
            for (int tier = 0; tier < Usage.TIERS; tier++) {
                assertThat(sample.waiting(tier, span, epoch)).isEqualTo(expected[span][tier]);
            }
        }
    }

    @Test
    void usesInOneEpochCountAsOne() {
        int usage = sample.firstUse(0, true);
        sample.startEpoch(1);
        usage = sample.nextUse(sample.nextUse(usage, 1, true), 1, true);
        assertThat(Usage.reuses(usage)).isOne();
        assertThat(sample.takeReuses(0, 1)).isOne();
        assertThat(sample.takeReuses(0, 1)).isZero();
    }
}
