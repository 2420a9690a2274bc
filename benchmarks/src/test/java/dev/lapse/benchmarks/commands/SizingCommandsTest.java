package dev.lapse.benchmarks.commands;

import static dev.lapse.benchmarks.CommandResult.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.benchmarks.CommandResult;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class SizingCommandsTest {
    @Test
    void sizingPrintsEachEstimateBesideARealCache() {
        CommandResult result = run("sizing", "--generate=loop", "--sizes=2000");
        assertThat(result.rows()).contains("lru 2,000 1,000 0.00% 0.00% 0.00", "lru 2,000 4,000 99.25% 99.25% 0.00");
        assertThat(result.numbers("error of adaptive")).hasSize(2);
    }

    @Test
    void sizingTakesAtMostTwoMegabytes() {
        CommandResult result = run("sizing-cost", "--sizes=10000", "--rounds=0");
        for (String cache : List.of("lru/size-only", "lru/ttl", "adaptive/size-only", "adaptive/ttl")) {
            assertThat(result.numbers(cache).get(0)).isBetween(500.0, 2000.0);
        }
    }

    @Test
    void badOptionsAreRefused() {
        run("sizing", "--sizes=0").assertRefused("--sizes");
        run("sizing", "missing.txt").assertRefused("missing.txt");
        run("sizing-cost", "--threads=0").assertRefused("--threads");
    }
}
