package dev.lapse.kernelclock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.CoarseClock;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class KernelClockTest {
    @Test
    @EnabledOnOs(OS.LINUX)
    void staysAheadByAtMostTwoSecondsAcrossSecondBoundaries() {
        CoarseClock clock = KernelClock.create();
        long end = System.currentTimeMillis() + 2100;
        for (long before = 0; before < end; ) {
            before = System.currentTimeMillis();
            long reading = clock.upperBoundMillis();
            assertThat(reading).isBetween(before, System.currentTimeMillis() + 2000);
        }
    }

    private static Process child(String option) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        option,
                        "-cp",
                        System.getProperty("java.class.path"),
                        ReadUntilResumed.class.getName())
                .redirectErrorStream(true)
                .start();
    }

    private static void signal(String name, Process process) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void isCorrectImmediatelyAfterAStoppedProcessResumes() throws Exception {
        Process child = child("--enable-native-access=ALL-UNNAMED");
        try (BufferedReader output = child.inputReader()) {
            assertThat(output.readLine()).isEqualTo("reading");
            signal("STOP", child);
            Thread.sleep(ReadUntilResumed.PAUSE_MILLIS + 500);
            signal("CONT", child);
            assertThat(output.readLine()).isEqualTo("0 behind, 0 late");
        } finally {
            child.destroyForcibly();
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    @EnabledForJreRange(minVersion = 24)
    void deniedNativeAccessReportsTheRequiredOption() throws Exception {
        Process child = child("--illegal-native-access=deny");
        try (BufferedReader output = child.inputReader()) {
            assertThat(output.readLine())
                    .contains("UnsupportedOperationException")
                    .endsWith("--enable-native-access=ALL-UNNAMED");
        } finally {
            child.destroyForcibly();
        }
    }

    @Test
    void unsupportedPlatformIsNamedInTheError() {
        assertThatThrownBy(() -> KernelClock.checkPlatform("Mac OS X", 8))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageEndingWith("64-bit Mac OS X");
        assertThatThrownBy(() -> KernelClock.checkPlatform("Linux", 4)).hasMessageEndingWith("32-bit Linux");
    }

    @Test
    void timeThatDisagreesWithJavaIsRejected() {
        // At 10.005 s the kernel may still report second 9.
        KernelClock.checkAgreement(() -> KernelClock.upperBound(9), () -> 10_005);
        KernelClock.checkAgreement(() -> KernelClock.upperBound(10), () -> 10_005);
        for (long seconds : new long[] {8, 11}) {
            assertThatThrownBy(() -> KernelClock.checkAgreement(() -> KernelClock.upperBound(seconds), () -> 10_005))
                    .isInstanceOf(UnsupportedOperationException.class)
                    .hasMessageContaining("agree");
        }
    }
}
