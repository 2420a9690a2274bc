package dev.lapse;

import dev.lapse.engine.base.Log;
import java.lang.ref.Reference;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The child JVM of {@link OutOfMemoryTest}. Its arguments are "warm" or "second", a configuration, and the calls. It
 * prints the first broken promise of each call, and exits with 1 if there was any.
 */
public final class OutOfMemoryRun {
    static final boolean THOROUGH = Boolean.getBoolean("oom.thorough");

    /** Enough to load any class and link any call site that only a failure needs. */
    private static final int MOST_LINKING_BYTES = 128 << 10;

    /** More than a call needs at one time, unless it logs a warning. */
    private static final int MOST_WARM_BYTES = 4096;

    private static volatile long progress;

    private final OutOfMemoryConfiguration configuration;
    private final OutOfMemoryCall call;
    private Map<Integer, Map.Entry<Integer, Instant>> before;
    private Map<Integer, Map.Entry<Integer, Instant>> after;
    private int rounds;
    private int threw;

    private record Round(int freeBytes, OutOfMemoryFixture fixture) {}

    private OutOfMemoryRun(OutOfMemoryConfiguration configuration, OutOfMemoryCall call) {
        this.configuration = configuration;
        this.call = call;
    }

    public static void main(String[] arguments) {
        FullHeap.prepare();
        startWatchdog(Thread.currentThread());
        boolean second = arguments[0].equals("second");
        OutOfMemoryConfiguration configuration = OutOfMemoryConfiguration.valueOf(arguments[1]);
        if (configuration == OutOfMemoryConfiguration.BACKGROUND_THREADS) {
            // This thread could fill the heap just after another has found enough memory to set up the JDK's logging.
            Log.warn("Test", "Logging is set up", 1, null);
        }
        boolean passed = true;
        int threw = 0;
        for (int i = 2; i < arguments.length; i++) {
            OutOfMemoryRun run = new OutOfMemoryRun(configuration, OutOfMemoryCall.valueOf(arguments[i]));
            passed &= second ? run.second() : run.warm();
            threw += run.threw;
            System.out.println(List.of(run.call, "rounds", run.rounds, "threw", run.threw));
        }
        if (threw == 0 && arguments.length > 3) {
            System.out.println("BROKEN: no call threw, so the heap was not full");
            passed = false;
        }
        Runtime.getRuntime().halt(passed ? 0 : 1);
    }

    /** Fails each allocation in turn, in a JVM that has made the call before. */
    private boolean warm() {
        learnContents();
        long needed = Math.min(MOST_WARM_BYTES, Math.min(allocatedByCall(), allocatedByCall()));
        boolean everyStep = THOROUGH || call == OutOfMemoryCall.INSERT;
        for (int free = 0; ; ) {
            OutOfMemoryFixture fixture = new OutOfMemoryFixture(configuration, call);
            // What the call removes would make space for its later steps. In a server, other threads take that space.
            List<Object> kept = Reachable.from(fixture.cache);
            try {
                if (!check(play(fixture, free))) {
                    return false;
                }
            } finally {
                Reference.reachabilityFence(kept);
            }
            free += everyStep ? FullHeap.STEP : 2 * FullHeap.STEP + free;
            // A call that returns may still have met the full heap, and caught the error.
            if (fixture.thrown() == null && free >= needed) {
                return true;
            }
        }
    }

    /** Makes the call once with a free heap, and no other. The checks come last, as they would link more code. */
    private boolean second() {
        new OutOfMemoryFixture(configuration, call).callOnFreeHeap();
        List<Round> played = new ArrayList<>();
        for (int free = 0; free < MOST_LINKING_BYTES; free += 2 * FullHeap.STEP + (THOROUGH ? free / 4 : free)) {
            played.add(play(new OutOfMemoryFixture(configuration, call), free));
        }
        learnContents();
        System.getLogger("test").log(System.Logger.Level.INFO, "Logging still works", new Exception());
        return played.stream().allMatch(this::check);
    }

    private Round play(OutOfMemoryFixture fixture, int freeBytes) {
        progress = System.nanoTime();
        rounds++;
        threw += fixture.callOnFullHeap(freeBytes) ? 0 : 1;
        return new Round(freeBytes, fixture);
    }

    private void learnContents() {
        before = new OutOfMemoryFixture(configuration, call).contentsWithoutCall();
        after = new OutOfMemoryFixture(configuration, call).contentsAfterSuccess();
    }

    private long allocatedByCall() {
        OutOfMemoryFixture fixture = new OutOfMemoryFixture(configuration, call);
        Runnable step = () -> call.step.accept(fixture);
        return FullHeap.allocatedBy(step);
    }

    private boolean check(Round round) {
        progress = System.nanoTime();
        try {
            new OutOfMemoryChecks(round.fixture()).checkAll(before, after);
            return true;
        } catch (Throwable broken) {
            System.out.println("BROKEN: " + configuration + " " + call + " with " + round.freeBytes() + " free bytes");
            if (round.fixture().thrown() != null) {
                broken.addSuppressed(round.fixture().thrown());
            }
            broken.printStackTrace(System.out);
            return false;
        }
    }

    /** Ends the JVM if a call or a check hangs, as it does on a lock that was never released. */
    private static void startWatchdog(Thread main) {
        long patience = TimeUnit.SECONDS.toNanos(60);
        progress = System.nanoTime();
        LockSupport.parkNanos(1);
        Thread watchdog = new Thread(() -> {
            while (System.nanoTime() - progress < patience) {
                LockSupport.parkNanos(patience / 10);
            }
            FullHeap.free();
            Throwable hang = new AssertionError("BROKEN: the main thread hangs");
            hang.setStackTrace(main.getStackTrace());
            hang.printStackTrace(System.out);
            Runtime.getRuntime().halt(1);
        });
        watchdog.setDaemon(true);
        watchdog.start();
    }
}
