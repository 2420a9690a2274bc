package dev.lapse.benchmarks.harness;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class AllocationTest {
    private final Object[] kept = new Object[1];

    @Test
    void countsWhatEachCallAllocates() {
        assertThat(Allocation.bytesPerCall(10_000, number -> kept[0] = new byte[1000]))
                .isBetween(1000.0, 1040.0);
    }

    @Test
    void leavesOutTheWarmUp() {
        assertThat(Allocation.bytesPerCall(10_000, number -> kept[0] = number < 20_000 ? new byte[1000] : null))
                .isLessThan(1);
    }
}
