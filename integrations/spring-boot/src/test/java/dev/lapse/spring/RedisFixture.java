package dev.lapse.spring;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.util.ClassUtils;

/** Starts real servers on the loopback address, and applications that use them. */
abstract class RedisFixture extends ApplicationFixture {
    static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();
    static final String TWO_LEVELS = "lapse.defaults.redis=true";
    static final String SPRINGS_MANAGER = "spring.cache.type=redis";

    private static RedisClient client;
    private final List<Process> servers = new ArrayList<>();
    private final List<AutoCloseable> connections = new ArrayList<>();

    @TempDir
    Path folder;

    /** Where the applications look for Redis. */
    int port;

    /** Has Boot's auto-configuration for Redis and caches alone, so that it starts quickly. */
    @EnableCaching
    @Import(RedisAndCaches.class)
    static class RedisApp {}

    static class RedisAndCaches implements DeferredImportSelector {
        @Override
        public String[] selectImports(AnnotationMetadata metadata) {
            return List.of(
                            "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
                            "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration",
                            LapseAutoConfiguration.class.getName(),
                            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
                            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration")
                    .stream()
                    .filter(name -> ClassUtils.isPresent(name, null))
                    .toArray(String[]::new);
        }
    }

    @BeforeAll
    static void createClient() {
        client = RedisClient.create();
    }

    @AfterAll
    static void closeClient() {
        client.shutdown();
    }

    @BeforeEach
    void choosePort() {
        port = freePort();
    }

    /** Returns a free port whose cluster bus port is free too. Both are below those that the system gives to clients. */
    static int freePort() {
        while (true) {
            int candidate = ThreadLocalRandom.current().nextInt(10_000, 20_000);
            try {
                new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress()).close();
                new ServerSocket(candidate + 10_000, 1, InetAddress.getLoopbackAddress()).close();
                return candidate;
            } catch (IOException taken) {
                // Try another.
            }
        }
    }

    static Cache cache(ConfigurableApplicationContext context, String name) {
        return context.getBean(CacheManager.class).getCache(name);
    }

    /** The customizer's interface is in a different package in each version of Boot. */
    static BeanFactoryPostProcessor builderCustomizer(Consumer<RedisCacheManagerBuilder> customizer) {
        Class<?> type = Stream.of(BootTypes.cacheType("RedisCacheManagerBuilderCustomizer"))
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .findFirst()
                .orElseThrow();
        Object bean = Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, given) -> {
            if (method.getDeclaringClass() == Object.class) {
                return method.invoke(customizer, given);
            }
            customizer.accept((RedisCacheManagerBuilder) given[0]);
            return null;
        });
        return beans -> beans.registerSingleton("builderCustomizer", bean);
    }

    static ConditionFactory eventually() {
        return await().pollInSameThread().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(60));
    }

    Process startServer(int serverPort, String configuration, String... arguments) throws IOException {
        Path own = Files.createTempDirectory(folder, "server");
        Path file = Files.writeString(
                own.resolve("redis.conf"), "bind %s\nport %d\n%s\n".formatted(HOST, serverPort, configuration));
        List<String> command =
                new ArrayList<>(List.of(System.getProperty("redis.server", "redis-server"), file.toString()));
        command.addAll(List.of(arguments));
        try {
            servers.add(new ProcessBuilder(command)
                    .directory(own.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(own.resolve("log").toFile())
                    .start());
        } catch (IOException missing) {
            abort("Skipped, as no server could be started: install redis-server, or name one with -Dredis.server");
        }
        eventually()
                .ignoreExceptions()
                .untilAsserted(() -> new Socket(InetAddress.getLoopbackAddress(), serverPort).close());
        return servers.get(servers.size() - 1);
    }

    Process startServer() throws IOException {
        return startServer(port, "save \"\"");
    }

    RedisCommands<String, String> commands(int serverPort) {
        var connection = client.connect(RedisURI.create(HOST, serverPort));
        connections.add(connection);
        return connection.sync();
    }

    static void dispatch(RedisCommands<String, String> redis, CommandType command, String... arguments) {
        redis.dispatch(
                command,
                new StatusOutput<>(StringCodec.UTF8),
                new CommandArgs<>(StringCodec.UTF8).addValues(arguments));
    }

    ConfigurableApplicationContext instance(List<Class<?>> sources, String... properties) {
        return start(
                app(RedisApp.class, Books.class)
                        .sources(sources.toArray(Class<?>[]::new))
                        .properties("spring.data.redis.host=" + HOST, "spring.data.redis.port=" + port),
                properties);
    }

    Books books(String... properties) {
        return instance(List.of(), properties).getBean(Books.class);
    }

    /** Waits until a call gives the value without sending a GET to the server. */
    static void awaitLocalHit(RedisCommands<String, String> redis, Books books, String key, Object value) {
        eventually().ignoreExceptions().until(() -> {
            redis.configResetstat();
            return value.equals(books.plain(key, () -> "not cached"))
                    && !redis.info("commandstats").contains("cmdstat_get");
        });
    }

    @AfterEach
    @Override
    void stop() throws Exception {
        super.stop();
        for (AutoCloseable connection : connections) {
            connection.close();
        }
        servers.forEach(server -> server.destroyForcibly().onExit().join());
    }
}
