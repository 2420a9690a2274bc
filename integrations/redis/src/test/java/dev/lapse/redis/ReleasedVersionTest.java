package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An instance of the released version, built from git history, beside an instance of this version on the same keys. */
@Tag("long")
class ReleasedVersionTest extends RedisFixture {
    private static final String RELEASED = "4757cc8";

    @TempDir
    static Path build;

    private static URLClassLoader released;

    private RedisCommands<String, String> redis;
    private NearCache<String, String> old;
    private NearCache<String, String> current;
    private NearCache<String, String> prefixed;

    @BeforeAll
    static void buildTheReleasedJar() throws Exception {
        Path sources = build.resolve("sources.zip");
        assumeTrue(
                archive(sources),
                "Skipped, as it needs git and the commit " + RELEASED + ", which a shallow clone lacks");
        Path classes = build.resolve("classes");
        List<String> arguments = new ArrayList<>(List.of(
                "-proc:none", "-nowarn", "-d", classes.toString(), "-cp", System.getProperty("java.class.path")));
        try (var zip = FileSystems.newFileSystem(sources);
                Stream<Path> files = Files.walk(zip.getPath("/"))) {
            for (Path file : files.filter(path -> path.toString().matches(".*/dev/.*/\\w+\\.java"))
                    .toList()) {
                Path copy = build.resolve(file.toString().substring(1));
                Files.createDirectories(copy.getParent());
                arguments.add(Files.copy(file, copy).toString());
            }
        }
        String jar = build.resolve("released.jar").toString();
        assertThat(run("javac", arguments.toArray(String[]::new))).isZero();
        assertThat(run("jar", "cf", jar, "-C", classes.toString(), ".")).isZero();
        ClassLoader withoutLapse = new ClassLoader(ReleasedVersionTest.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("dev.lapse.")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        released = new URLClassLoader(new URL[] {new File(jar).toURI().toURL()}, withoutLapse);
    }

    private static boolean archive(Path zip) throws InterruptedException {
        try {
            return new ProcessBuilder(
                                    "git",
                                    "archive",
                                    "-o",
                                    zip.toString(),
                                    RELEASED,
                                    "core/src/main",
                                    "integrations/redis/src/main")
                            .directory(new File("../.."))
                            .start()
                            .waitFor()
                    == 0;
        } catch (IOException noGit) {
            return false;
        }
    }

    private static int run(String tool, String... arguments) {
        return ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments);
    }

    @BeforeEach
    @SuppressWarnings("unchecked")
    void start() throws Exception {
        RedisServer server = server(false);
        redis = commands(server);
        current = closeAfterTest(
                builder(server.port).loadOnce(TIMEOUT).absentTtl(TIMEOUT).build());
        prefixed = closeAfterTest(builder(server.port).keyPrefix("p:").build());
        Class<?> type = released.loadClass(NearCache.class.getName());
        Object builder = type.getMethod("builder", RedisClient.class, RedisCodec.class)
                .invoke(null, client(server.port, TIMEOUT), StringCodec.UTF8);
        old = closeAfterTest((NearCache<String, String>)
                adapt(builder.getClass().getMethod("build").invoke(builder), NearCache.class));
    }

    /** Lets an object of the released version be called through this version's interface. */
    private static Object adapt(Object target, Class<?> type) throws ClassNotFoundException {
        Class<?> releasedType = released.loadClass(type.getName());
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            Object result = releasedType
                    .getMethod(method.getName(), method.getParameterTypes())
                    .invoke(target, arguments);
            return method.getReturnType() == NearCacheStats.class ? adapt(result, NearCacheStats.class) : result;
        });
    }

    @Test
    void eachOnesRemovalBeatsTheOthersLoad() {
        assertThat(old.get("a", key -> "stale " + current.remove(key))).isEqualTo("stale false");
        assertThat(current.get("b", key -> "stale " + old.remove(key))).isEqualTo("stale false");
        assertThat(old.get("p:c", key -> "stale " + prefixed.remove("c"))).isEqualTo("stale false");
        assertThat(prefixed.get("d", key -> "stale " + old.remove("p:d"))).isEqualTo("stale false");
        assertThat(old.get("e{", key -> "stale " + current.remove(key))).isEqualTo("stale false");
        assertThat(current.get("f{}", key -> "stale " + old.remove(key))).isEqualTo("stale false");
        for (String key : List.of("g", "g{")) {
            old.get("p:" + key, same -> {
                prefixed.clear();
                return "stale";
            });
            prefixed.get(key, same -> {
                old.removeByPrefix("p:");
                return "stale";
            });
        }
        assertThat(redis.keys("*")).allMatch(name -> name.contains(":lapse-load"));
    }

    @Test
    void eachReadsWhatTheOtherStoredAndTheyAgreeOnceWritesStop() throws Exception {
        old.get("a", key -> "from the old");
        current.get("b", key -> "from the new");
        assertThat(List.of(current.get("a"), old.get("b"))).containsExactly("from the old", "from the new");
        assertAgreementAfterWrites(List.of(old, current), redis::get, 10);
    }
}
