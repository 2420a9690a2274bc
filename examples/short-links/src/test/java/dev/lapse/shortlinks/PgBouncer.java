package dev.lapse.shortlinks;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.postgresql.Driver;

/** A PgBouncer on loopback in front of one server. Apart from its address and users, only its pool mode is set. */
final class PgBouncer implements AutoCloseable {
    static final Path PROGRAM = Path.of("/usr/sbin/pgbouncer");
    static final int DEFAULT_POOL_SIZE = 20;

    final String url;
    private final Process process;

    PgBouncer(String serverUrl, String poolMode, Path folder) throws IOException {
        Properties server = Driver.parseURL(serverUrl, null);
        int port = freePort();
        Path users = Files.writeString(
                folder.resolve("users.txt"),
                "\"%s\" \"%s\"\n"
                        .formatted(
                                server.getProperty("user", System.getProperty("user.name")),
                                server.getProperty("password", "")));
        Path settings = Files.writeString(folder.resolve("pgbouncer.ini"), """
                [databases]
                * = host=%s port=%s
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %s
                unix_socket_dir =
                auth_file = %s
                pool_mode = %s
                """.formatted(
                        server.getProperty("PGHOST"), server.getProperty("PGPORT"), port, users, poolMode));
        List<String> command = new ArrayList<>(List.of(PROGRAM.toString(), settings.toString()));
        if (System.getProperty("user.name").equals("root")) {
            // PgBouncer refuses to run as root.
            command.add(1, "--user=nobody");
            Files.setOwner(
                    folder,
                    folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
        }
        Path log = folder.resolve("pgbouncer.log");
        process = new ProcessBuilder(command).redirectError(log.toFile()).start();
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30))
                .until(() -> !process.isAlive() || Files.readString(log).contains("process up"));
        if (!process.isAlive()) {
            throw new IOException("PgBouncer did not start: " + Files.readString(log));
        }
        url = serverUrl.replaceFirst("//[^/]*/", "//127.0.0.1:" + port + "/");
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
