package dev.lapse;

import static dev.lapse.OutOfMemoryCall.FIRST_INSERT;
import static dev.lapse.OutOfMemoryCall.FORCED_REFRESH;
import static dev.lapse.OutOfMemoryCall.HOTTEST;
import static dev.lapse.OutOfMemoryCall.LOADING_GET_ALL;
import static dev.lapse.OutOfMemoryCall.LOADING_GET_ASYNC;
import static dev.lapse.OutOfMemoryCall.LOWER_MAXIMUM;
import static dev.lapse.OutOfMemoryCall.MAP_COMPUTE_AFTER_FUNCTION;
import static dev.lapse.OutOfMemoryCall.OVERWRITE_EXPIRED;
import static dev.lapse.OutOfMemoryCall.REFRESH_FAILS;
import static dev.lapse.OutOfMemoryCall.REFRESH_STAGE_COMPLETES;
import static dev.lapse.OutOfMemoryCall.REMOVE_IF;
import static dev.lapse.OutOfMemoryCall.UPDATE_AFTER_FUNCTION;
import static dev.lapse.OutOfMemoryConfiguration.ADAPTIVE_WEIGHTS_AND_TAGS;
import static dev.lapse.OutOfMemoryConfiguration.BACKGROUND_THREADS;
import static dev.lapse.OutOfMemoryConfiguration.LISTENER_AND_STATS;
import static dev.lapse.OutOfMemoryConfiguration.REFRESH_WAIT;
import static dev.lapse.OutOfMemoryRun.THOROUGH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A passing {@link OutOfMemoryError} damages nothing. A child JVM fills its heap, frees a few more bytes in each round,
 * makes a call, frees the heap and checks the cache. By default each call runs in one configuration, and the free bytes
 * double. With {@code -Doom.thorough} each runs in all, in the smallest steps, and also in a JVM of its own.
 */
class OutOfMemoryTest {
    /** Every collection marks the classes in use, so leaving out {@code java.logging} saves much time. */
    private static final List<String> NO_LOGGING =
            List.of("--limit-modules=java.base", "-Djdk.system.logger.level=OFF");

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    @Tag("long")
    void everyCallTakesEffectOrDoesNot(OutOfMemoryConfiguration configuration) throws Exception {
        List<String> options = new ArrayList<>(Reachable.JVM_OPTIONS);
        options.addAll(NO_LOGGING);
        List<String> arguments = new ArrayList<>(List.of("warm", configuration.name()));
        Arrays.stream(OutOfMemoryCall.values())
                .filter(call -> THOROUGH ? call.appliesTo(configuration) : sampleFor(call) == configuration)
                .forEach(call -> arguments.add(call.name()));
        run(options, OutOfMemoryRun.class, arguments);
    }

    /** Spreads the calls over the configurations. */
    @SuppressWarnings("EnumOrdinal") // Any spread will do.
    private static OutOfMemoryConfiguration sampleFor(OutOfMemoryCall call) {
        List<OutOfMemoryConfiguration> possible = Arrays.stream(OutOfMemoryConfiguration.values())
                .filter(call::appliesTo)
                .toList();
        return possible.get(call.ordinal() % possible.size());
    }

    static Stream<Arguments> secondCalls() {
        Stream<Arguments> chosen = Stream.of(
                arguments(BACKGROUND_THREADS, List.of(FIRST_INSERT, LOADING_GET_ALL, FORCED_REFRESH)),
                arguments(BACKGROUND_THREADS, List.of(LOADING_GET_ASYNC)),
                arguments(LISTENER_AND_STATS, List.of(MAP_COMPUTE_AFTER_FUNCTION, LOWER_MAXIMUM, REMOVE_IF, HOTTEST)),
                arguments(REFRESH_WAIT, List.of(REFRESH_STAGE_COMPLETES)),
                arguments(REFRESH_WAIT, List.of(UPDATE_AFTER_FUNCTION)),
                arguments(LISTENER_AND_STATS, List.of(OVERWRITE_EXPIRED)),
                arguments(ADAPTIVE_WEIGHTS_AND_TAGS, List.of(FIRST_INSERT, REFRESH_FAILS)));
        Stream<Arguments> each =
                Arrays.stream(OutOfMemoryCall.values()).map(call -> arguments(sampleFor(call), List.of(call)));
        return THOROUGH ? Stream.concat(chosen, each) : chosen;
    }

    /** One call with a free heap does not load or link the code that only a failure needs. */
    @ParameterizedTest
    @MethodSource("secondCalls")
    @Tag("long")
    void secondCallInAJvmTakesEffectOrDoesNot(OutOfMemoryConfiguration configuration, List<OutOfMemoryCall> calls)
            throws Exception {
        List<String> arguments = new ArrayList<>(List.of("second", configuration.name()));
        calls.forEach(call -> arguments.add(call.name()));
        run(calls.contains(REFRESH_FAILS) ? List.of() : NO_LOGGING, OutOfMemoryRun.class, arguments);
    }

    @Test
    void everyCallOfATtlStoreTakesEffectOrDoesNot() throws Exception {
        run(NO_LOGGING, FullHeapTtlStoreRun.class, List.of());
    }

    @Test
    void timeoutsAndExpiryCatchUpOnceTheHeapHasSpace() throws Exception {
        run(NO_LOGGING, FullHeapBackgroundRun.class, List.of());
    }

    @Test
    void timersFireOnTimeWhileTheHeapStaysFull() throws Exception {
        run(NO_LOGGING, FullHeapWheelRun.class, List.of());
    }

    private void run(List<String> options, Class<?> main, List<String> arguments) throws Exception {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FullHeap.JVM_OPTIONS);
        command.addAll(options);
        command.addAll(List.of("-Doom.thorough=" + THOROUGH, "-cp", classPath(), main.getName()));
        command.addAll(arguments);
        Path output = folder.resolve("output");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            boolean ended = child.waitFor(THOROUGH ? 60 : 10, TimeUnit.MINUTES);
            String printed = Files.readString(output);
            assertThat(ended && child.exitValue() == 0)
                    .withFailMessage(() -> printed)
                    .isTrue();
        } finally {
            child.destroyForcibly();
        }
    }

    /** Keeps the order, as a planted fault is in a folder that comes first. Each open jar would take up heap. */
    private static String classPath() {
        return String.join(
                File.pathSeparator,
                Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                        .filter(path ->
                                !path.endsWith(".jar") || path.contains("lapse-core") || path.contains("jctools"))
                        .toList());
    }
}
