package dev.lapse.benchmarks.commands;

import io.lettuce.core.RedisURI;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.function.Function;

/** A server that a command starts for itself, on a free port of the loopback address. */
record RedisServer(RedisURI uri, Process process) implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** Returns once the server accepts connections. The function makes the exception for a program that fails. */
    static RedisServer start(String program, Function<String, RuntimeException> badInput)
            throws IOException, InterruptedException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, LOOPBACK)) {
            port = free.getLocalPort();
        }
        Process process;
        try {
            process = new ProcessBuilder(
                            program, "--bind", LOOPBACK.getHostAddress(), "--port", "" + port, "--save", "")
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException missing) {
            throw badInput.apply("install redis-server, or name a server with --server: " + missing.getMessage());
        }
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        for (int attempt = 0; attempt < 100 && process.isAlive(); attempt++) {
            try {
                new Socket(LOOPBACK, port).close();
                return new RedisServer(RedisURI.create(LOOPBACK.getHostAddress(), port), process);
            } catch (IOException starting) {
                Thread.sleep(100);
            }
        }
        process.destroy();
        throw badInput.apply(program + " did not start a server");
    }

    @Override
    public void close() {
        process.destroy();
    }
}
