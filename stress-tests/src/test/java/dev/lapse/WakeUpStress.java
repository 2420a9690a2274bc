package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.lapse.engine.background.Awaited;
import java.util.List;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** Work that ends at about the time when its waiter stops spinning and parks. */
public final class WakeUpStress {
    /** About twice as long as a waiter for a load spins. */
    private static final long LOAD_NANOS = 8_000;

    /** The same for a key's lock. */
    private static final long FUNCTION_NANOS = 80_000;

    static {
        new Timer(true).schedule(new Watchdog(), 0, 5_000);
    }

    private WakeUpStress() {}

    /**
     * Ends the JVM, which fails the test, if it twice finds a thread parked for the same finished work. jcstress has no
     * time limit for its first samples, so it could otherwise hang with that thread.
     */
    private static final class Watchdog extends TimerTask {
        private List<Object> before = List.of();

        @Override
        public void run() {
            List<Object> finished = Thread.getAllStackTraces().keySet().stream()
                    .map(LockSupport::getBlocker)
                    .filter(blocker -> blocker instanceof Awaited work && work.isDone())
                    .toList();
            if (finished.stream().anyMatch(before::contains)) {
                System.err.println("A waiter has missed its wake-up: " + finished);
                Runtime.getRuntime().halt(1);
            }
            before = finished;
        }
    }

    /** As a method of this class, it also starts the watchdog. */
    private static void work(long mostNanos) {
        Threads.spinUpTo(mostNanos);
    }

    /** Results: each caller's value. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1", "2, 2"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The waiter did not get the load's value")
    public static class WaiterForALoad {
        private final CacheFixture fixture = new CacheFixture();

        private int load(int value) {
            return fixture.cache.get(A, key -> {
                work(LOAD_NANOS);
                return value;
            });
        }

        @Actor
        public void first(II_Result r) {
            r.r1 = load(1);
        }

        @Actor
        public void second(II_Result r) {
            r.r2 = load(2);
        }
    }

    /** Result: how often the two functions ran in all. */
    @JCStressTest
    @State
    @Outcome(id = "2", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The waiter went on without the lock")
    public static class WaiterForAKeysLock {
        private final CacheFixture fixture = new CacheFixture();
        private int runs;

        private void compute() {
            fixture.cache.asMap().compute(A, (key, old) -> {
                int run = runs + 1;
                work(FUNCTION_NANOS);
                runs = run;
                return run;
            });
        }

        @Actor
        public void first() {
            compute();
        }

        @Actor
        public void second() {
            compute();
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = runs;
        }
    }
}
