package dev.lapse.benchmarks.commands;

import static dev.lapse.benchmarks.CommandResult.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.benchmarks.CommandResult;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class JCacheCommandTest {
    @Test
    void runsEachCallOnBothProviders() {
        CommandResult result = run("jcache", "--rounds=1");
        assertThat(result.exit()).as(result.err()).isZero();
        assertThat(result.out()).containsSubsequence("get, size only", "put, TTL", "invoke, TTL");
        assertThat(result.numbers("geometric mean").get(0)).isPositive();
    }
}
