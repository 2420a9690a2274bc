package dev.lapse.redis;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;

/** Stands between a client and the test's server, to delay what the server sends or to lose it. */
final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final List<Socket> deaf = new CopyOnWriteArrayList<>();

    /** Whoever takes this holds the server's bytes back. */
    final Semaphore gate = new Semaphore(1);

    @SuppressWarnings("FutureReturnValueIgnored") // The threads end with an exception when their sockets close.
    Relay(Server server) throws IOException {
        Fixture.inThread(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket upstream = new Socket(InetAddress.getLoopbackAddress(), server.port);
                sockets.addAll(List.of(client, upstream));
                Fixture.inThread(() -> client.getInputStream().transferTo(upstream.getOutputStream()));
                Fixture.inThread(() -> answer(upstream, client));
            }
        });
    }

    private Object answer(Socket upstream, Socket client) throws Exception {
        byte[] bytes = new byte[4096];
        for (int count; (count = upstream.getInputStream().read(bytes)) > 0; ) {
            gate.acquire();
            gate.release();
            if (!deaf.contains(client)) {
                client.getOutputStream().write(bytes, 0, count);
            }
        }
        client.close();
        return null;
    }

    int port() {
        return listener.getLocalPort();
    }

    /** The present connections stay open and hear nothing more. New ones work. */
    void deafen() {
        deaf.addAll(sockets);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
