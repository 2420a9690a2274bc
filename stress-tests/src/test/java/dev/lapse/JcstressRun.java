package dev.lapse;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import org.openjdk.jcstress.JCStress;
import org.openjdk.jcstress.Options;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;
import org.openjdk.jcstress.vm.VMSupport;

/**
 * Runs jcstress and judges the results, because jcstress itself succeeds when it finds no test, skips one, or reports
 * no samples for one.
 */
public final class JcstressRun {
    private JcstressRun() {}

    public static void main(String[] arguments) throws Exception {
        Options options = new Options(arguments);
        if (!options.parse()) {
            System.exit(1);
        }
        JCStress jcstress = new JCStress(options) {
            // Java 17 would run everything twice, once with biased locking, which is off by default and gone from 18.
            // No option stops that, but jcstress calls this method between finding the configurations and using them.
            @Override
            public SortedSet<String> getTests() {
                VMSupport.getAvailableVMConfigs()
                        .removeIf(config -> config.args().contains("-XX:+UseBiasedLocking"));
                return super.getTests();
            }
        };
        Set<String> tests = jcstress.getTests();
        if (tests.isEmpty()) {
            System.out.println("No jcstress test matches " + options.getTestFilter());
            System.exit(1);
        }
        boolean succeeded = true;
        try {
            jcstress.run();
        } catch (AssertionError failures) {
            System.out.println(failures.getMessage());
            succeeded = false;
        }
        Collection<TestResult> results = read(options.getResultFile());
        int passed = 0;
        int failed = 0;
        for (String test : tests) {
            List<TestResult> own = results.stream()
                    .filter(result -> result.getName().equals(test))
                    .toList();
            Optional<Status> failure = own.stream()
                    .filter(result -> result.status() != Status.NORMAL || !result.grading().isPassed)
                    .map(TestResult::status)
                    .findFirst();
            if (failure.isPresent()) {
                System.out.printf(
                        "jcstress failed: %s (%s)%n",
                        test, failure.get() == Status.NORMAL ? "forbidden outcome" : failure.get());
                failed++;
            } else if (own.stream().allMatch(TestResult::isEmpty)) {
                System.out.println("jcstress skipped: " + test + " (it needs a core for each actor)");
            } else if (!own.stream().allMatch(JcstressRun::reportsEverySample)) {
                System.out.println("jcstress lost samples: " + test + " (it declares an outcome twice)");
                failed++;
            } else {
                long samples = own.stream().mapToLong(TestResult::getTotalCount).sum();
                System.out.printf("jcstress passed: %s (%,d samples)%n", test, samples);
                passed++;
            }
        }
        System.out.printf(
                "jcstress: %d passed, %d failed, %d skipped%n", passed, failed, tests.size() - passed - failed);
        System.exit(succeeded && passed == tests.size() ? 0 : 1);
    }

    /**
     * jcstress reports zero samples for an outcome that is declared twice, as when a test both extends a class and
     * names it in {@code @JCStressMeta}.
     */
    private static boolean reportsEverySample(TestResult result) {
        long reported = result.grading().gradingResults.values().stream()
                .mapToLong(outcome -> outcome.count)
                .sum();
        return reported == result.getTotalCount();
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
}
