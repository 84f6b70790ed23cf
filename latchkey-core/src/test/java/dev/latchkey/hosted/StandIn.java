package dev.latchkey.hosted;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.Background;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;

/**
 * Stands in for a hosted service: a proxy that speaks RESP2, sends a script to the server of its first key without looking
 * at the others, and sends any other command to the next server in turn. It refuses scripts without keys, and subscriptions.
 */
final class StandIn implements AutoCloseable {
    private final List<LocalRedis> servers;
    private final ServerSocket listener;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Map<String, String> refusals = new ConcurrentHashMap<>(
            Map.of("HELLO", "ERR unknown command 'HELLO'", "SUBSCRIBE", "ERR unknown command 'SUBSCRIBE'"));
    private volatile BiFunction<List<String>, String, String> rewrite = (command, reply) -> reply;
    private int turn;

    StandIn(LocalRedis... servers) throws IOException {
        this.servers = List.of(servers);
        this.listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
        var unused = Background.run(() -> {
            while (!listener.isClosed()) {
                Socket client = listener.accept();
                sockets.add(client);
                var unusedToo = Background.run(() -> serve(client));
            }
        });
    }

    String url() {
        return "redis://127.0.0.1:" + listener.getLocalPort();
    }

    StandIn refusing(String error, String... commands) {
        List.of(commands).forEach(command -> refusals.put(command, error));
        return this;
    }

    /** Changes replies, as they are on the wire, after their commands have run. */
    StandIn rewriting(BiFunction<List<String>, String, String> replies) {
        rewrite = replies;
        return this;
    }

    private void serve(Socket client) throws IOException {
        List<Socket> upstream = new ArrayList<>();
        List<InputStream> replies = new ArrayList<>();
        try (client) {
            for (LocalRedis server : servers) {
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
                upstream.add(socket);
                replies.add(new BufferedInputStream(socket.getInputStream()));
            }
            client.setTcpNoDelay(true);
            InputStream requests = new BufferedInputStream(client.getInputStream());
            while (true) {
                List<String> command = new ArrayList<>();
                String request = read(requests, command);
                String reply =
                        refusalOf(command).map(error -> "-" + error + "\r\n").orElse("");
                if (reply.isEmpty()) {
                    int server = serverOf(command);
                    upstream.get(server).getOutputStream().write(request.getBytes(ISO_8859_1));
                    reply = rewrite.apply(command, read(replies.get(server), new ArrayList<>()));
                }
                client.getOutputStream().write(reply.getBytes(ISO_8859_1));
            }
        } finally {
            for (Socket socket : upstream) {
                socket.close();
            }
        }
    }

    private Optional<String> refusalOf(List<String> command) {
        return isScript(command) && command.get(2).equals("0")
                ? Optional.of("ERR Lua scripts without any input keys are not supported.")
                : Optional.ofNullable(refusals.get(command.get(0)));
    }

    static boolean isScript(List<String> command) {
        return command.get(0).startsWith("EVAL");
    }

    private synchronized int serverOf(List<String> command) {
        return Math.floorMod(isScript(command) ? command.get(3).hashCode() : turn++, servers.size());
    }

    /** Returns one value as it is on the wire, and adds the bulk strings in it to the list. */
    private static String read(InputStream in, List<String> strings) throws IOException {
        StringBuilder wire = new StringBuilder();
        while (wire.indexOf("\n") < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            wire.append((char) next);
        }
        char type = wire.charAt(0);
        int size =
                type == '$' || type == '*' ? Integer.parseInt(wire.substring(1).strip()) : -1;
        if (type == '$' && size >= 0) {
            String string = new String(in.readNBytes(size + 2), ISO_8859_1);
            strings.add(string.substring(0, size));
            wire.append(string);
        }
        for (int i = 0; type == '*' && i < size; i++) {
            wire.append(read(in, strings));
        }
        return wire.toString();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
