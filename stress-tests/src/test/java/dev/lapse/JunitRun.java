package dev.lapse;

import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs one JUnit class or method, such as "SoakIT" or "CacheLincheckTest#randomScenarios", up to the first failure. */
public final class JunitRun {
    private JunitRun() {}

    public static void main(String[] arguments) {
        String test = arguments[0];
        LauncherFactory.create().execute(request(test), new TestExecutionListener() {
            @Override
            public void executionFinished(TestIdentifier finished, TestExecutionResult result) {
                if (finished.isTest() && result.getStatus() == TestExecutionResult.Status.FAILED) {
                    Throwable failure = result.getThrowable().orElseThrow();
                    // A single write, because printf would let other threads' output split the line.
                    System.out.println(
                            "junit failed: " + test + " (" + failure.getClass().getSimpleName() + ")");
                    failure.printStackTrace(System.out);
                    System.exit(1);
                }
            }
        });
        System.exit(0);
    }

    static boolean exists(String test) {
        return LauncherFactory.create().discover(request(test)).containsTests();
    }

    private static LauncherDiscoveryRequest request(String test) {
        String name = "dev.lapse." + test;
        return LauncherDiscoveryRequestBuilder.request()
                .selectors(
                        test.contains("#")
                                ? DiscoverySelectors.selectMethod(name)
                                : DiscoverySelectors.selectClass(name))
                .build();
    }
}
