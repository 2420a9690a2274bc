package dev.lapse.spring;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs an application in new JVMs, after ahead-of-time processing and without the optional libraries. */
@Tag("long")
class PackagingTest extends RedisFixture {
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final String APP = PackagedApp.class.getName();

    private String java(String classPath, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dspring.main.web-application-type=none",
                "-Dspring.data.redis.host=" + HOST,
                "-Dspring.data.redis.port=" + port,
                "-cp",
                classPath));
        command.addAll(List.of(arguments));
        Path output = Files.createTempFile(folder, "output", ".txt");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(process.waitFor(5, TimeUnit.MINUTES)).isTrue();
        } finally {
            process.destroyForcibly();
        }
        return Files.readString(output);
    }

    private static String classPathWithout(String libraries) {
        return Stream.of(CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> !entry.replace(File.separatorChar, '/')
                        .matches(".*/(" + libraries + ")(/target/[^/]+|[^/]*\\.jar)"))
                .collect(joining(File.pathSeparator));
    }

    @Test
    void worksAfterAheadOfTimeProcessingWithPropertiesThatAreSetLater() throws Exception {
        startServer();
        Path sources = folder.resolve("sources");
        Path resources = folder.resolve("resources");
        Path classes = folder.resolve("classes");
        String exposed = "-Dmanagement.endpoints.web.exposure.include=lapse";
        assertThat(java(
                        CLASS_PATH,
                        exposed,
                        "org.springframework.boot.SpringApplicationAotProcessor",
                        APP,
                        sources.toString(),
                        resources.toString(),
                        classes.toString(),
                        "test",
                        "test"))
                .doesNotContain("Exception");
        String withGenerated = String.join(File.pathSeparator, classes.toString(), resources.toString(), CLASS_PATH);
        List<String> compile =
                new ArrayList<>(List.of("-proc:none", "-nowarn", "-cp", withGenerated, "-d", classes.toString()));
        try (Stream<Path> files = Files.walk(sources)) {
            files.filter(Files::isRegularFile).forEach(file -> compile.add(file.toString()));
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, compile.toArray(String[]::new)))
                .isZero();

        assertThat(java(
                        withGenerated,
                        exposed,
                        "-Dspring.aot.enabled=true",
                        APP,
                        "--lapse.defaults.ttl=7h",
                        "--lapse.caches.shared.redis=true"))
                .contains("aot: true", "calls: 1122", "hours: 7", "settings: true", "endpoint: true");
        assertThat(commands(port).keys("*")).containsExactly("shared::a");
    }

    @Test
    void worksWithoutTheOptionalLibraries() throws Exception {
        String redis =
                "redis|lapse-redis|lettuce|netty|reactor|spring-tx|spring-data|spring-boot-(data|netty|reactor|transaction|persistence)";
        String actuator = "spring-boot-(actuator|micrometer|health)|micrometer-(core|registry|jakarta)|caffeine";
        String jpa = "jcache|lapse-jcache|cache-api|hibernate|jakarta.persistence|spring-(orm|jdbc|aspects)"
                + "|spring-boot-(jpa|jdbc|sql|hibernate)";
        String data = redis + "|" + jpa;
        for (String classPath : List.of(classPathWithout(data), classPathWithout(data + "|" + actuator))) {
            assertThat(java(classPath, APP, "--lapse.defaults.ttl=7h", "--lapse.defaults.wait-for-commit=true"))
                    .contains("calls: 1122", "hours: 7")
                    .doesNotContain("WARN");
        }
        assertThat(java(classPathWithout("redis|lapse-redis"), APP, "--lapse.defaults.redis=true"))
                .contains("needs the dependencies dev.lapse:lapse-redis");
    }
}
