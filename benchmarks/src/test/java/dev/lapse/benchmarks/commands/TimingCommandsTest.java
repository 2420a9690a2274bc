package dev.lapse.benchmarks.commands;

import static dev.lapse.benchmarks.CommandResult.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.benchmarks.CommandResult;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class TimingCommandsTest {
    @Test
    void latencyGivesBothCachesATimeForEachKindOfWrite() {
        CommandResult result = run("latency", "--threads=3", "--rounds=1");
        assertThat(result.numbers("update")).hasSize(2).allMatch(micros -> micros > 0);
        assertThat(result.numbers("churn")).hasSize(2).allMatch(micros -> micros > 0);
    }

    @Test
    void startUpGivesBothCachesATime() {
        CommandResult result = run("start-up", "--rounds=1");
        assertThat(result.numbers("Lapse").get(0)).isPositive();
        assertThat(result.numbers("Caffeine").get(0)).isPositive();
    }
}
