package dev.latchkey.server.doctor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.latchkey.localredis.LocalRedis;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A relay through which a real server's {@code INFO} names the version 6.0. */
@SuppressWarnings("FutureReturnValueIgnored") // Each task ends when its socket closes.
final class OldVersion implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();

    OldVersion(LocalRedis redis) throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), redis.port());
                threads.submit(() -> relay(client, server));
                threads.submit(() -> relay(server, client));
            }
        });
    }

    String url() {
        return "redis://127.0.0.1:" + listener.getLocalPort();
    }

    private static boolean relay(Socket from, Socket to) throws IOException {
        try (to) {
            byte[] buffer = new byte[1 << 16];
            for (int n; (n = from.getInputStream().read(buffer)) >= 0; ) {
                String text = new String(buffer, 0, n, ISO_8859_1);
                to.getOutputStream()
                        .write(text.replaceAll("redis_version:\\d\\.\\d", "redis_version:6.0")
                                .getBytes(ISO_8859_1));
            }
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdown();
    }
}
