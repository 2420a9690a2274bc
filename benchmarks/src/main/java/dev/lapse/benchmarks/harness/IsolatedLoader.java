package dev.lapse.benchmarks.harness;

import java.io.File;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads a separate copy of the class path for one {@link Runner}, so that the JIT compiles the runner's loop and its
 * cache for that cache and workload alone.
 *
 * <p>A loader is left to the garbage collector rather than closed, as a closed cache's background threads may still
 * load a class while they end.
 */
final class IsolatedLoader extends URLClassLoader {
    private final @Nullable URL lapseJar;

    /** With a jar, all of Lapse's classes come from that jar in place of the class path. */
    IsolatedLoader(@Nullable Path lapseJar) {
        super(classPath(lapseJar), ClassLoader.getPlatformClassLoader());
        this.lapseJar = lapseJar == null ? null : toUrl(lapseJar);
    }

    private static URL[] classPath(@Nullable Path first) {
        Stream<Path> rest = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(Path::of);
        return Stream.concat(Stream.ofNullable(first), rest)
                .map(IsolatedLoader::toUrl)
                .toArray(URL[]::new);
    }

    private static URL toUrl(Path path) {
        try {
            return path.toUri().toURL();
        } catch (MalformedURLException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Calls the one public constructor of this loader's copy of a class. The arguments must be of the JDK's types. */
    Runner newRunner(Class<? extends Runner> type, Object... arguments) throws ReflectiveOperationException {
        // cache2k finds its implementation through the context class loader.
        ClassLoader previous = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(this);
        try {
            return (Runner) loadClass(type.getName()).getConstructors()[0].newInstance(arguments);
        } finally {
            Thread.currentThread().setContextClassLoader(previous);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(Runner.class.getName())) {
            return Runner.class;
        }
        Class<?> found = super.findClass(name);
        if (lapseJar != null && name.startsWith("dev.lapse.") && !name.startsWith("dev.lapse.benchmarks.")) {
            // A class that the jar lacks would come from the current build, and two releases would run as one.
            URL source = found.getProtectionDomain().getCodeSource().getLocation();
            if (!source.toString().equals(lapseJar.toString())) {
                throw new NoClassDefFoundError(name);
            }
        }
        return found;
    }
}
