package dev.lapse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.openjdk.jcstress.JCStress;
import org.openjdk.jcstress.Options;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;
import org.openjdk.jcstress.infra.runners.TestList;
import org.openjdk.jcstress.vm.VMSupport;

/**
 * Runs jcstress and judges the results, because jcstress itself succeeds when it finds no test, skips one, or draws
 * hardly any samples. Arguments: "short" or a regular expression for the tests' names, and then options for jcstress.
 */
public final class JcstressRun {
    /** The tests of get, set and count that every build runs. As classes, so that a wrong name does not compile. */
    private static final List<Class<?>> SHORT_SET = List.of(
            OperationStress.RemovalAgainstRenewal.class,
            ExpiryStress.OldValueKeepsOldDeadline.class,
            ExpiryStress.RenewalAgainstTheReaper.class,
            CountStress.WhatIsReadIsCounted.class,
            CapacityStress.TwoSegmentsCompeteForTheLastCapacity.class,
            LoadStress.OneLoadForTwoCallers.class);

    /** On an idle machine a test draws about 100,000 a second. On a busy one it can draw a few dozen in all. */
    private static final long MIN_SAMPLES = 1_000;

    private JcstressRun() {}

    public static void main(String[] arguments) throws Exception {
        List<String> tests = select(arguments[0]);
        if (tests.isEmpty()) {
            System.out.println("No jcstress test matches " + arguments[0]);
            System.exit(1);
        }
        List<String> options = List.of(arguments).subList(1, arguments.length);
        List<TestResult> results = new ArrayList<>(run(tests, options));
        List<String> tryAgain = tests.stream()
                .filter(test -> Results.of(test, results).needsMoreSamples())
                .toList();
        if (!tryAgain.isEmpty()) {
            System.out.println("jcstress tries again, for more samples: " + tryAgain);
            results.addAll(run(tryAgain, options));
        }
        int passed = 0;
        for (String test : tests) {
            if (Results.of(test, results).report()) {
                passed++;
            }
        }
        System.out.printf("jcstress: %d of %d tests passed%n", passed, tests.size());
        System.exit(passed == tests.size() ? 0 : 1);
    }

    private static List<String> select(String selection) {
        if (selection.equals("short")) {
            return SHORT_SET.stream().map(Class::getCanonicalName).toList();
        }
        return TestList.tests().stream()
                .filter(Pattern.compile(selection).asPredicate())
                .sorted()
                .toList();
    }

    private static Collection<TestResult> run(List<String> tests, List<String> givenOptions) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-sc", "false", "-pth", "false", "-jvmArgs", "-ea"));
        arguments.addAll(givenOptions);
        Options options = new Options(arguments.toArray(String[]::new));
        if (!options.parse()) {
            System.exit(1);
        }
        // jcstress adds to this static list in each run.
        VMSupport.getAvailableVMConfigs().clear();
        JCStress jcstress = new JCStress(options) {
            // Java 17 would run everything twice, once with biased locking, which is off by default and gone from 18.
            // No option stops that, but jcstress calls this method between finding the configurations and using them.
            @Override
            public SortedSet<String> getTests() {
                VMSupport.getAvailableVMConfigs()
                        .removeIf(config -> config.args().contains("-XX:+UseBiasedLocking"));
                return new TreeSet<>(tests);
            }
        };
        try {
            jcstress.run();
        } catch (AssertionError failures) {
            // The results hold the same failures.
            System.out.println(failures.getMessage());
        }
        return read(options.getResultFile());
    }

    private static Collection<TestResult> read(String file) throws Exception {
        InProcessCollector collector = new InProcessCollector();
        if (Files.exists(Path.of(file))) {
            DiskReadCollector reader = new DiskReadCollector(file, collector);
            reader.dump();
            reader.close();
        }
        return collector.getTestResults();
    }

    /** The results of one test, from all of its JVMs and tries. */
    private record Results(String test, List<TestResult> results) {
        static Results of(String test, List<TestResult> all) {
            return new Results(
                    test,
                    all.stream().filter(result -> result.getName().equals(test)).toList());
        }

        boolean needsMoreSamples() {
            return failure().isEmpty() && samples() < MIN_SAMPLES;
        }

        /** Prints one line, and returns whether the test passed. */
        boolean report() {
            Optional<String> failure = failure();
            if (failure.isPresent()) {
                System.out.printf("jcstress failed: %s (%s)%n", test, failure.get());
            } else if (results.isEmpty()) {
                System.out.println("jcstress skipped: " + test + " (it needs a core for each actor)");
            } else if (gradedSamples() != samples()) {
                System.out.println("jcstress lost samples: " + test + " (it declares an outcome twice)");
            } else if (needsMoreSamples()) {
                System.out.printf(
                        "jcstress drew too few samples: %s (%,d of %,d; it needs two idle cores)%n",
                        test, samples(), MIN_SAMPLES);
            } else {
                System.out.printf("jcstress passed: %s (%,d samples)%n", test, samples());
                return true;
            }
            return false;
        }

        private Optional<String> failure() {
            return results.stream()
                    .filter(result -> result.status() != Status.NORMAL || !result.grading().isPassed)
                    .map(result -> result.status() == Status.NORMAL
                            ? "forbidden outcome"
                            : result.status().name())
                    .findFirst();
        }

        private long samples() {
            return results.stream().mapToLong(TestResult::getTotalCount).sum();
        }

        /**
         * jcstress grades no samples for an outcome that is declared twice, as when a test both extends a class and
         * names it in {@code @JCStressMeta}.
         */
        private long gradedSamples() {
            return results.stream()
                    .flatMap(result -> result.grading().gradingResults.values().stream())
                    .mapToLong(graded -> graded.count)
                    .sum();
        }
    }
}
