package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.store.StoreValidator;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionResult;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.LinearizabilityVerifier;
import org.jetbrains.lincheck.datastructures.verifier.Verifier;

/** Runs Lincheck's model checker with three threads, on random scenarios or on written ones. */
final class Scenarios {
    /** The interleavings to try of each written scenario. The number of random scenarios is in proportion. */
    private static final int INTERLEAVINGS = Integer.getInteger("lincheck.interleavings", 800);

    /** Multiplies the scenarios or interleavings that are tried. */
    private static final int DEPTH = Integer.getInteger("lincheck.depth", 1);

    /** Scenarios name keys by index: 0 and 1 share a segment, and 2 is in the other. */
    static final int[] KEYS = {CacheFixture.A, CacheFixture.A2, CacheFixture.B};

    private final Class<?> subject;
    private final Class<?> model;

    /** Counts the interleavings that reach a verdict. Lincheck makes its own instances, for one check at a time. */
    public static final class CountingVerifier implements Verifier {
        private static final AtomicInteger VERIFIED = new AtomicInteger();
        private final Verifier linearizability;

        public CountingVerifier(Class<?> model) {
            linearizability = new LinearizabilityVerifier(model);
        }

        @Override
        public boolean verifyResults(ExecutionScenario scenario, ExecutionResult results) {
            VERIFIED.incrementAndGet();
            return linearizability.verifyResults(scenario, results);
        }
    }

    Scenarios(Class<?> subject, Class<?> model) {
        this.subject = subject;
        this.model = model;
    }

    void checkRandom() {
        int scenarios = Math.max(1, INTERLEAVINGS / 100) * DEPTH;
        int interleavings = 150;
        run(
                options()
                        .iterations(scenarios)
                        .invocationsPerIteration(interleavings)
                        .threads(3)
                        .actorsPerThread(2)
                        .actorsBefore(3)
                        .actorsAfter(2),
                scenarios * interleavings);
    }

    /**
     * Takes the calls before, those of each thread and those after, as in "set 0 1 5; tick | get 0 | count | count".
     */
    void check(String scenario) {
        List<List<Actor>> parts =
                Arrays.stream(scenario.split("\\|", -1)).map(this::calls).toList();
        int last = parts.size() - 1;
        ExecutionScenario written =
                new ExecutionScenario(parts.get(0), parts.subList(1, last), parts.get(last), call("validate"));
        int interleavings = INTERLEAVINGS * DEPTH;
        run(options().iterations(0).invocationsPerIteration(interleavings).addCustomScenario(written), interleavings);
    }

    /**
     * Fails unless over half of the requested interleavings were checked. Lincheck passes after a single interleaving
     * if it mistakes a loop for a spin lock in the calls before the threads start.
     */
    private void run(ModelCheckingOptions options, int interleavings) {
        CountingVerifier.VERIFIED.set(0);
        options.check(subject);
        assertThat(CountingVerifier.VERIFIED)
                .as("interleavings checked")
                .hasValueGreaterThan(Math.max(1, interleavings / 2));
    }

    private ModelCheckingOptions options() {
        // Validation runs alone, and tracing it would take most of the time. Backing off, copying a write's tags and
        // checking the stack touch nothing shared, and have loops that Lincheck mistakes for spin locks.
        return new ModelCheckingOptions()
                .sequentialSpecification(model)
                .verifier(CountingVerifier.class)
                .minimizeFailedScenario(false)
                .addGuarantee(forClasses(Backoff.class.getName()).allMethods().ignore())
                .addGuarantee(forClasses(CallContext.class.getName())
                        .methods("checkStack")
                        .ignore())
                .addGuarantee(forClasses(Set.class.getName()).methods("copyOf").ignore())
                .addGuarantee(
                        forClasses(StoreValidator.class.getName()).allMethods().ignore());
    }

    private List<Actor> calls(String text) {
        return Arrays.stream(text.split(";", -1))
                .filter(call -> !call.isBlank())
                .map(this::call)
                .toList();
    }

    private Actor call(String text) {
        List<String> words = List.of(text.strip().split(" ", -1));
        Method method = Arrays.stream(subject.getMethods())
                .filter(candidate -> candidate.getName().equals(words.get(0)))
                .findFirst()
                .orElseThrow();
        return new Actor(method, words.stream().skip(1).map(Integer::valueOf).toList());
    }
}
