package dev.lapse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Shows that the tests can fail. For each fault in {@code planted-faults.txt} it compiles the faulty class, puts that
 * ahead of the core on the class path, and runs the tests that must catch the fault. Arguments: the project's root, a
 * scratch folder, and a regular expression for the faults' names.
 */
public final class PlantedFaults {
    /**
     * The 200 ms iterations of each jcstress run, which repeats only the tests that have not failed yet. Most races
     * show at once, but some need compiled code, or a thread that is descheduled between two reads.
     */
    private static final List<Integer> JCSTRESS_ITERATIONS = List.of(1, 5, 5, 10, 20);

    private PlantedFaults() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Path root = Path.of(arguments[0]);
        Path scratch = Files.createTempDirectory(
                Files.createDirectories(Path.of(arguments[1]).toAbsolutePath()), "run");
        Pattern selected = Pattern.compile(arguments[2]);
        List<Fault> faults = Fault.readAll(root).stream()
                .filter(fault -> selected.matcher(fault.name()).find())
                .toList();
        int caught = 0;
        for (Fault fault : faults) {
            System.out.println(fault.name());
            Path folder = Files.createDirectory(scratch.resolve(fault.name().replaceAll("\\W+", "-")));
            try {
                fault.compile(root, folder);
            } catch (IllegalStateException outOfDate) {
                System.out.println("    OUT OF DATE: " + outOfDate.getMessage());
                continue;
            }
            List<String> missed = new ArrayList<>(fault.tests());
            runJcstress(missed, folder);
            runJunit(missed, folder);
            missed.forEach(test -> System.out.println("    MISSED by " + test));
            if (missed.isEmpty() && !fault.tests().isEmpty()) {
                caught++;
            }
        }
        System.out.printf(
                "%d of %d faults were caught by all of their tests; logs are in %s%n", caught, faults.size(), scratch);
        System.exit(caught > 0 && caught == faults.size() ? 0 : 1);
    }

    /** Removes the jcstress tests that fail from the list. They share each run, because jcstress is slow to start. */
    private static void runJcstress(List<String> missed, Path folder) throws IOException, InterruptedException {
        for (int run = 1; run <= JCSTRESS_ITERATIONS.size(); run++) {
            List<String> tests = missed.stream().filter(Fault::isJcstress).toList();
            if (tests.isEmpty()) {
                return;
            }
            String arguments =
                    "\\.(%s)$ -m quick -iters %d".formatted(String.join("|", tests), JCSTRESS_ITERATIONS.get(run - 1));
            String output = runJava(folder, "jcstress-" + run, JcstressRun.class, arguments.split(" ", -1));
            for (String test : tests) {
                if (reportIfFailed(output, "jcstress failed: dev.lapse.", test, run)) {
                    missed.remove(test);
                }
            }
        }
    }

    /** Removes the JUnit tests that fail from the list. Each gets its own JVM, as in the build. */
    private static void runJunit(List<String> missed, Path folder) throws IOException, InterruptedException {
        for (String test : List.copyOf(missed)) {
            if (!Fault.isJcstress(test)
                    && reportIfFailed(runJava(folder, test, JunitRun.class, test), "junit failed: ", test, 1)) {
                missed.remove(test);
            }
        }
    }

    /**
     * Only a reported test failure counts. A runner that crashes or hangs, or a name that matches nothing, does not.
     */
    private static boolean reportIfFailed(String output, String prefix, String test, int run) {
        Matcher failure =
                Pattern.compile(Pattern.quote(prefix + test) + "( \\(.*\\))").matcher(output);
        boolean failed = failure.find();
        if (failed) {
            System.out.println("    caught by " + test + failure.group(1) + (run > 1 ? ", in run " + run : ""));
        }
        return failed;
    }

    /** Runs a main class with the faulty classes in the folder, and returns its output. */
    private static String runJava(Path folder, String logName, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        if (main == JunitRun.class) {
            // A short-lived JVM is faster without the optimizing compiler. jcstress needs that compiler to show some
            // races, and passes its own JVM's options on to the JVMs that it forks.
            command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        }
        command.addAll(List.of("-cp", folder + File.pathSeparator + Fault.CLASS_PATH, main.getName()));
        command.addAll(List.of(arguments));
        Path log = folder.resolve(logName.replaceAll("\\W+", "-") + ".log");
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        if (!process.waitFor(3, TimeUnit.MINUTES)) {
            System.out.println("    " + logName + " was stopped after 3 minutes");
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
        return Files.readString(log);
    }
}
