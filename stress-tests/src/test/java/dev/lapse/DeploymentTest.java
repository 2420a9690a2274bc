package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.engine.background.ReaperTask;
import dev.lapse.engine.store.StoreValidator;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jctools.queues.MessagePassingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What an application server needs: class loaders that can be collected, cheap caches, and no use of Unsafe. */
class DeploymentTest {
    /** A planted fault in the reaper's task is compiled to a folder of its own, which must come first. */
    private static Stream<URL> applicationClassPath() {
        return Stream.of(ReaperTask.class, SampleApplication.class, Cache.class, MessagePassingQueue.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation());
    }

    private static WeakReference<ClassLoader> runApplication(String ending) throws Exception {
        Thread thread = Thread.currentThread();
        ClassLoader own = thread.getContextClassLoader();
        try (var loader =
                new URLClassLoader(applicationClassPath().toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            thread.setContextClassLoader(loader);
            loader.loadClass(SampleApplication.class.getName())
                    .getMethod("main", String[].class)
                    .invoke(null, (Object) new String[] {ending});
            assertThat(Threads.threadsNamed("lapse-")).isPositive();
            // The application's threads may yet load classes, so the loader stays open until they have ended.
            awaitNoThreads();
            return new WeakReference<>(loader);
        } finally {
            thread.setContextClassLoader(own);
        }
    }

    private static void awaitNoThreads() {
        Threads.await().pollInterval(Duration.ofMillis(200)).until(() -> {
            System.gc();
            return Threads.threadsNamed("lapse-") == 0;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"close", "drop"})
    void throwawayClassLoaderIsCollected(String ending) throws Exception {
        WeakReference<ClassLoader> loader = runApplication(ending);
        Threads.await().until(() -> {
            System.gc();
            return loader.get() == null;
        });
    }

    /** Stands for a web application that uses a Lapse loaded by the server's class loader. */
    public static final class Tenant {
        public static void start(Cache<Integer, Integer> shared) {
            shared.set(1, 1, Duration.ofHours(1));
        }

        private Tenant() {}
    }

    private static WeakReference<ClassLoader> runTenant(Cache<Integer, Integer> shared) throws Exception {
        try (var loader = new URLClassLoader(applicationClassPath().toArray(URL[]::new)) {
            Class<?> ownTenant() throws ClassNotFoundException {
                return findClass(Tenant.class.getName());
            }
        }) {
            loader.ownTenant().getMethod("start", Cache.class).invoke(null, shared);
            return new WeakReference<>(loader);
        }
    }

    @Test
    void reaperDoesNotHoldTheClassLoaderOfWhoeverStartedIt() throws Exception {
        awaitNoThreads();
        try (var shared = Cache.<Integer, Integer>builder().build()) {
            WeakReference<ClassLoader> loader = runTenant(shared);
            Threads.await().until(() -> {
                System.gc();
                return loader.get() == null;
            });
            assertThat(Threads.threadsNamed("lapse-reaper")).isOne();
        }
    }

    @Test
    void tenThousandSmallCachesShareOneThreadAndTakeAFewKilobytesEach() {
        awaitNoThreads();
        long before = Threads.liveBytes();
        List<Cache<Integer, Integer>> caches = new ArrayList<>();
        CacheFixture clock = new CacheFixture();
        for (int i = 0; i < 10_000; i++) {
            Cache<Integer, Integer> cache = Cache.<Integer, Integer>builder()
                    .maximumSize(1000)
                    .clock(clock)
                    .build();
            for (int key = 0; key < 10; key++) {
                cache.set(key, key, Duration.ofMinutes(1));
            }
            caches.add(cache);
        }
        assertThat(Threads.threadsNamed("lapse-")).isEqualTo(1);
        assertThat((Threads.liveBytes() - before) / caches.size()).isBetween(500L, 5000L);
        clock.now = 60_000;
        Threads.await()
                .until(() ->
                        caches.stream().allMatch(cache -> StoreValidator.validate(CacheFixture.store(cache)) == 0));
    }

    /** Before Java 23 no flag denies access to Unsafe, so the test leaves out the module that holds it. */
    @Test
    void runsWithoutUnsafeAndPrintsNoWarning() throws Exception {
        assertEndsQuietly(
                Runtime.version().feature() >= 23
                        ? "--sun-misc-unsafe-memory-access=deny"
                        : "--limit-modules=java.base",
                SampleApplication.class);
    }

    @Test
    void firstFailureOfAJvmMayBeAStackOverflow() throws Exception {
        assertEndsQuietly("-Xss512k", OverflowingApplication.class);
    }

    private static void assertEndsQuietly(String option, Class<?> main) throws Exception {
        List<String> paths = new ArrayList<>();
        for (URL url : applicationClassPath().toList()) {
            paths.add(Path.of(url.toURI()).toString());
        }
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process application = new ProcessBuilder(
                        java, option, "-cp", String.join(File.pathSeparator, paths), main.getName(), "drop")
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(application.waitFor(1, TimeUnit.MINUTES)).as("has ended").isTrue();
            assertThat(new String(application.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                    .isEmpty();
            assertThat(application.exitValue()).isZero();
        } finally {
            application.destroyForcibly();
        }
    }
}
