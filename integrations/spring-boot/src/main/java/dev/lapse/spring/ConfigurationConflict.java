package dev.lapse.spring;

import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Fails start-up, because a lifetime or a bound that the application has configured would not hold. */
@SuppressWarnings("serial")
final class ConfigurationConflict extends IllegalStateException {
    private final String description;
    private final String action;

    ConfigurationConflict(String description, String action) {
        super(description + " " + action);
        this.description = description;
        this.action = action;
    }

    /** Makes Boot print the conflict in place of a stack trace. {@code spring.factories} names it. */
    static final class Analyzer extends AbstractFailureAnalyzer<ConfigurationConflict> {
        @Override
        protected FailureAnalysis analyze(Throwable root, ConfigurationConflict conflict) {
            return new FailureAnalysis(conflict.description, conflict.action, conflict);
        }
    }
}
