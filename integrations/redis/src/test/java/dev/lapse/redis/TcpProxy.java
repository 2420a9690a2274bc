package dev.lapse.redis;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;

/** A proxy between a client and the test's server, which can delay or drop what the server sends. */
final class TcpProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final List<Socket> silenced = new CopyOnWriteArrayList<>();

    /** While a test holds this permit, the server's replies are delayed. */
    final Semaphore replyGate = new Semaphore(1);

    /** Where new connections go. */
    volatile RedisServer target;

    @SuppressWarnings("FutureReturnValueIgnored") // The threads end with an exception when their sockets close.
    TcpProxy(RedisServer server) throws IOException {
        target = server;
        RedisFixture.inThread(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket upstream = new Socket(InetAddress.getLoopbackAddress(), target.port);
                sockets.addAll(List.of(client, upstream));
                RedisFixture.inThread(() -> client.getInputStream().transferTo(upstream.getOutputStream()));
                RedisFixture.inThread(() -> forwardReplies(upstream, client));
            }
        });
    }

    private Object forwardReplies(Socket upstream, Socket client) throws Exception {
        byte[] bytes = new byte[4096];
        for (int count; (count = upstream.getInputStream().read(bytes)) > 0; ) {
            replyGate.acquire();
            replyGate.release();
            if (!silenced.contains(client)) {
                client.getOutputStream().write(bytes, 0, count);
            }
        }
        client.close();
        return null;
    }

    int port() {
        return listener.getLocalPort();
    }

    /** Drops all further replies on the existing connections, which stay open. New connections work normally. */
    void dropReplies() {
        silenced.addAll(sockets);
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
