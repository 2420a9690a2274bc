package dev.lapse.benchmarks.commands;

import static dev.lapse.benchmarks.CommandResult.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.benchmarks.CommandResult;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class MemoryCommandsTest {
    @Test
    @Tag("long")
    void footprintGivesBothCachesUnderEachSetting() {
        CommandResult result = run("footprint", "--entries=50000");
        for (String setting : List.of("ttl", "size-only", "idle-timeout", "weights", "refresh")) {
            // A map node alone is 32 bytes.
            assertThat(result.numbers(setting))
                    .hasSize(2)
                    .allSatisfy(bytes -> assertThat(bytes).isBetween(32.0, 400.0));
        }
    }

    @Test
    void allocationGivesARowForEachKindOfCall() {
        CommandResult result = run("allocation", "--calls=2000");
        for (String call :
                List.of("get, idle-timeout", "get, tags", "set with the same Instant", "update, ttl", "load, ttl")) {
            assertThat(result.numbers(call)).hasSize(1);
        }
    }
}
