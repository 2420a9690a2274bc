package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.openjdk.jcstress.infra.runners.TestList;

/** Keeps {@code planted-faults.txt} in step with the source and the tests, without running any test on a fault. */
@Tag("long")
class FaultListTest {
    private static final Path PROJECT_ROOT = Path.of("..");

    static List<Fault> faults() throws IOException {
        return Fault.readAll(PROJECT_ROOT);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("faults")
    void faultAppliesAndCompiles(Fault fault, @TempDir Path folder) throws IOException {
        fault.compile(PROJECT_ROOT, folder);
        assertThat(folder).isDirectoryRecursivelyContaining("glob:**.class");
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("faults")
    void faultNamesTestsThatExist(Fault fault) {
        assertThat(fault.tests())
                .as("the tests of \"%s\"", fault)
                .isNotEmpty()
                .allMatch(FaultListTest::exists, "exists");
    }

    /** Each fault quotes the source, so each has to be updated when that part of the engine changes. */
    @Test
    void listStaysShort() throws IOException {
        assertThat(faults()).hasSizeBetween(1, 30);
    }

    private static boolean exists(String test) {
        return Fault.isJcstress(test) ? TestList.tests().contains("dev.lapse." + test) : JunitRun.exists(test);
    }
}
