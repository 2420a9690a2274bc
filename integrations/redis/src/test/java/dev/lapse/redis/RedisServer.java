package dev.lapse.redis;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/** A real server on a free port of the loopback address. The property {@code redis.server} names the program. */
final class RedisServer {
    static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();
    private static final String PROGRAM = System.getProperty("redis.server", "redis-server");

    /** Redis 6.2 has no option for the port of a cluster's bus, which is always this much above the server's. */
    private static final int BUS_OFFSET = 10_000;

    final int port = freePort();
    final Path folder;
    private final List<String> command = new ArrayList<>();
    private Process process;

    RedisServer(Path parent, boolean clustered, String... options) throws IOException {
        folder = Files.createTempDirectory(parent, "server");
        command.addAll(
                List.of(PROGRAM, "--bind", HOST, "--port", "" + port, "--save", "", "--repl-diskless-sync-delay", "0"));
        if (clustered) {
            command.addAll(List.of("--cluster-enabled", "yes", "--cluster-node-timeout", "1000"));
        }
        command.addAll(List.of(options));
        start();
    }

    /** Starts a Sentinel that watches a master under the name "main". */
    RedisServer(Path parent, RedisServer master) throws IOException {
        folder = Files.createTempDirectory(parent, "sentinel");
        Path configuration = Files.writeString(folder.resolve("sentinel.conf"), """
                bind %s
                port %d
                sentinel monitor main %1$s %3$d 1
                sentinel down-after-milliseconds main 1000
                sentinel failover-timeout main 3000
                """.formatted(HOST, port, master.port));
        command.addAll(List.of(PROGRAM, configuration.toString(), "--sentinel"));
        start();
    }

    /** Returns a free port whose bus port is free too. Both are below those that the system gives to clients. */
    static int freePort() {
        while (true) {
            int candidate = ThreadLocalRandom.current().nextInt(10_000, 20_000);
            try {
                new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress()).close();
                new ServerSocket(candidate + BUS_OFFSET, 1, InetAddress.getLoopbackAddress()).close();
                return candidate;
            } catch (IOException taken) {
                // Try another.
            }
        }
    }

    void start() {
        try {
            process = new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("log").toFile())
                    .start();
        } catch (IOException missing) {
            String reason =
                    "Skipped, as no server could be started: install redis-server, or name one with -Dredis.server. "
                            + missing.getMessage();
            System.err.println(reason);
            abort(reason);
        }
        await().pollInterval(Duration.ofMillis(5))
                .ignoreExceptions()
                .untilAsserted(() -> new Socket(InetAddress.getLoopbackAddress(), port).close());
    }

    /** Sends a signal to the server. STOP suspends it with its sockets open, and CONT resumes it. */
    void signal(String signal) throws Exception {
        assertEquals(
                0,
                new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid())
                        .start()
                        .waitFor());
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }
}
