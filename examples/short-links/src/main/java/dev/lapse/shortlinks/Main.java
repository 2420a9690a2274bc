package dev.lapse.shortlinks;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.time.InstantSource;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** Parses the command line and starts the service. */
@Command(
        name = "short-links",
        description = "Serves short links on 127.0.0.1.",
        sortOptions = false,
        showDefaultValues = true)
public final class Main implements Runnable {
    /**
     * Without these settings, H2 writes a commit up to a second late, and shuts down while requests are still running.
     */
    private static final String H2_FILE = "jdbc:h2:./short-links;WRITE_DELAY=0;DB_CLOSE_ON_EXIT=FALSE";

    @Option(names = "--port", paramLabel = "N", description = "0 picks a free port.")
    int port = 8080;

    @Option(
            names = "--jdbc-url",
            paramLabel = "URL",
            showDefaultValue = Visibility.NEVER,
            defaultValue = "${env:SHORT_LINKS_JDBC_URL:-" + H2_FILE + "}",
            description =
                    "Such as jdbc:postgresql://127.0.0.1/links?user=ada. Default: the variable SHORT_LINKS_JDBC_URL, or else an H2 file in the current directory.")
    String jdbcUrl = H2_FILE;

    @Option(
            names = "--cache-size",
            paramLabel = "N",
            description = "The maximum number of cached links; 0 turns the cache off.")
    int cacheSize = 100_000;

    @Option(
            names = "--sweep-seconds",
            paramLabel = "N",
            description = "Seconds between deletions of expired rows; 0 for never.")
    int sweepSeconds = 60;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private Main() {}

    /**
     * Starts the service, or exits with a non-zero status if it cannot start.
     *
     * @param arguments the options, which {@code --help} lists
     */
    public static void main(String[] arguments) {
        int status = new CommandLine(new Main())
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    command.getErr().println("error: " + failure.getMessage());
                    return 1;
                })
                .execute(arguments);
        if (status != 0) {
            System.exit(status);
        }
    }

    @Override
    public void run() {
        if (port < 0 || port > 65_535) {
            throw new IllegalArgumentException("--port must be from 0 to 65535");
        }
        if (cacheSize < 0 || sweepSeconds < 0) {
            throw new IllegalArgumentException(
                    (cacheSize < 0 ? "--cache-size" : "--sweep-seconds") + " must not be negative");
        }
        if (!jdbcUrl.startsWith("jdbc:h2:") && !jdbcUrl.startsWith("jdbc:postgresql:")) {
            throw new IllegalArgumentException("--jdbc-url must start with jdbc:h2: or jdbc:postgresql:");
        }
        HikariDataSource pool = Service.connect(jdbcUrl);
        Service service = new Service(pool, InstantSource.system(), port, cacheSize, Duration.ofSeconds(sweepSeconds));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            service.close();
            pool.close();
        }));
        System.out.println("Serving on " + service.address());
    }
}
