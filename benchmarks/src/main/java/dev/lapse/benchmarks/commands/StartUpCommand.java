package dev.lapse.benchmarks.commands;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Rounds;
import dev.lapse.benchmarks.harness.Samples;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures what a program pays for its first cache, which is mostly the loading of classes. */
@Command(
        name = "start-up",
        description = "Compares the CPU time of a new JVM's first build, set and get with Caffeine's.")
public final class StartUpCommand extends ReportingCommand {
    private static final String LAPSE = "Lapse";

    @Option(names = "--rounds", paramLabel = "N", description = "After half as many to warm up. Default: 20.")
    int rounds = 20;

    @Override
    protected void run() throws Exception {
        checkRange("--rounds", rounds, 1, 10_000);
        Map<String, Callable<Double>> measurements = new LinkedHashMap<>();
        List.of(LAPSE, "Caffeine").forEach(name -> measurements.put(name, () -> millisInNewJvm(name)));
        print("%s. The calling thread's CPU time, in milliseconds.", platform());
        Rounds.alternate(measurements, rounds)
                .forEach((name, millis) -> print("%-10s %6.1f", name, Samples.median(millis)));
    }

    private static double millisInNewJvm(String name) throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process child = new ProcessBuilder(
                        java, "-cp", System.getProperty("java.class.path"), FirstUse.class.getName(), name)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String nanos = new String(child.getInputStream().readAllBytes(), UTF_8);
        if (child.waitFor() != 0) {
            throw new IOException("the JVM for " + name + " failed");
        }
        return Long.parseLong(nanos.strip()) / 1e6;
    }

    /** The new JVM's program. It prints nanoseconds. */
    public static final class FirstUse {
        private FirstUse() {}

        public static void main(String[] arguments) {
            ThreadMXBean threads = ManagementFactory.getThreadMXBean();
            Setting setting = Setting.TTL;
            Value value = Value.forKey("key");
            // The first lambda of a JVM and the opening of its jars are not the cache's cost.
            Runnable listener = () -> {};
            FirstUse.class.getClassLoader().getResource("no such file");
            long start = threads.getCurrentThreadCpuTime();
            try (CacheUnderTest cache = arguments[0].equals(LAPSE)
                    ? setting.lapse(setting.maximum(), listener)
                    : setting.caffeine(setting.maximum(), listener)) {
                cache.set("key", value);
                requireNonNull(cache.get("key"));
                System.out.println(threads.getCurrentThreadCpuTime() - start);
            }
        }
    }
}
