package dev.lapse.kernelclock;

import dev.lapse.CoarseClock;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.function.LongSupplier;

/**
 * Creates a {@link CoarseClock} that reads the time from the Linux kernel, which makes cache hits cheaper.
 *
 * <pre>{@code
 * Cache<String, String> pages = Cache.<String, String>builder()
 *         .defaultTtl(Duration.ofHours(1))
 *         .coarseClock(KernelClock.create())
 *         .build();
 * }</pre>
 *
 * <p>Unlike {@link CoarseClock#ticking}, this clock has no thread. It therefore does not fall behind when a thread
 * stalls, the process is stopped or the wall clock is set forward.
 *
 * <p>The clock calls libc's {@code time()}, which returns whole seconds. The kernel updates that value at each timer
 * tick, 100 times a second or more, and whenever the wall clock is set. This clock rounds the value up and adds a
 * margin of one second, so expiry stays exact unless the kernel's own timekeeping stalls for over a second. Pausing a
 * virtual machine can cause such a stall, and expired entries can then be returned until the next tick. The margin is
 * based on how Linux works in practice: time(2) promises no limit to the lag.
 *
 * <p>Hits in the last two seconds of an entry's lifetime may also read the exact clock.
 *
 * <p>Start Java with {@code --enable-native-access=ALL-UNNAMED}, or on the module path with
 * {@code --enable-native-access=dev.lapse.kernelclock}.
 */
public final class KernelClock {
    private static final long MARGIN_MILLIS = 1000;

    private KernelClock() {}

    /**
     * Returns a kernel clock to pass to {@link dev.lapse.CacheBuilder#coarseClock}.
     *
     * @return a thread-safe clock that any number of caches may share
     * @throws UnsupportedOperationException if the platform is not 64-bit Linux, native access is denied, or
     *     {@code time()} disagrees with Java's clock
     */
    public static CoarseClock create() {
        checkPlatform(System.getProperty("os.name"), ValueLayout.ADDRESS.byteSize());
        try {
            // Link once here, so that every call can report denied access. If Libc's static initializer failed instead,
            // later calls would get only a NoClassDefFoundError.
            link();
        } catch (IllegalCallerException denied) {
            throw new UnsupportedOperationException(
                    "the kernel clock needs --enable-native-access="
                            + (KernelClock.class.getModule().isNamed() ? "dev.lapse.kernelclock" : "ALL-UNNAMED"),
                    denied);
        }
        CoarseClock clock = new Libc();
        checkAgreement(clock, System::currentTimeMillis);
        return clock;
    }

    /** On other platforms {@code time_t} has a different size, or {@code time()} costs as much as the exact clock. */
    static void checkPlatform(String system, long addressBytes) {
        if (!system.equals("Linux") || addressBytes != Long.BYTES) {
            throw new UnsupportedOperationException(
                    "the kernel clock needs 64-bit Linux, and this is " + addressBytes * Byte.SIZE + "-bit " + system);
        }
    }

    /** Detects a {@code time()} function that has been replaced, for example by a tool that fakes the date. */
    static void checkAgreement(CoarseClock clock, LongSupplier exact) {
        long before = exact.getAsLong();
        long reading = clock.upperBoundMillis();
        if (reading < before || reading > upperBound(exact.getAsLong() / 1000)) {
            throw new UnsupportedOperationException(
                    "the kernel clock needs time() to agree with Java's clock, but it gave the bound " + reading
                            + " at " + before);
        }
    }

    static long upperBound(long seconds) {
        return (seconds + 1) * 1000 + MARGIN_MILLIS;
    }

    /**
     * Links {@code time()} as a critical function, which skips the JVM's thread-state transition. That is safe because
     * the function neither blocks nor calls back into Java.
     */
    private static MethodHandle link() {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(
                linker.defaultLookup().find("time").orElseThrow(),
                FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.JAVA_LONG),
                Linker.Option.critical(false));
    }

    private static final class Libc implements CoarseClock {
        /** The handle is a static constant so that the JIT compiles it to a direct call. */
        private static final MethodHandle TIME = link();

        @Override
        public long upperBoundMillis() {
            try {
                // With a null pointer, time(2) cannot fail.
                return upperBound((long) TIME.invokeExact(0L));
            } catch (RuntimeException | Error unchecked) {
                throw unchecked;
            } catch (Throwable impossible) {
                throw new LinkageError("time", impossible);
            }
        }
    }
}
