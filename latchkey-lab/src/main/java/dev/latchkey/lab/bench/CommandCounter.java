package dev.latchkey.lab.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.IntSummaryStatistics;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;

/**
 * Counts the commands of Redis servers that nothing but the benchmark uses.
 *
 * <p>A server's own total is exact and costs nothing, but it lumps the commands that clients send with those that
 * scripts call. Only {@code MONITOR} tells them apart, and it slows the server, so it is for untimed samples.
 */
final class CommandCounter implements AutoCloseable {
    private static final int READ_TIMEOUT_MILLIS = 30_000;

    private final RedisClient client = RedisClient.create();
    private final List<Server> servers;

    private record Server(RedisURI uri, RedisCommands<String, String> redis) {}

    CommandCounter(List<String> urls) {
        servers = urls.stream()
                .map(RedisURI::create)
                .map(uri -> new Server(uri, client.connect(uri).sync()))
                .toList();
    }

    String serverVersion() {
        return info(servers.get(0), "server", "redis_version");
    }

    /** Returns how many commands the servers have run, inside scripts and out. */
    long total() {
        return servers.stream()
                .mapToLong(server -> Long.parseLong(info(server, "stats", "total_commands_processed")))
                .sum();
    }

    /** Runs the load and returns the fraction of its commands that came from clients, not from scripts. */
    double fractionSent(Load load) throws InterruptedException {
        IntSummaryStatistics sent = new IntSummaryStatistics();
        monitor(servers.iterator(), load, sent);
        return sent.getAverage();
    }

    /** Runs the load while all remaining servers are monitored, and adds 1 for a client's command and 0 for a script's. */
    private static void monitor(Iterator<Server> remaining, Load load, IntSummaryStatistics sent)
            throws InterruptedException {
        if (!remaining.hasNext()) {
            load.run();
            return;
        }
        Server server = remaining.next();
        try (Socket socket = new Socket(server.uri().getHost(), server.uri().getPort())) {
            socket.setSoTimeout(READ_TIMEOUT_MILLIS);
            socket.getOutputStream().write("MONITOR\r\n".getBytes(ISO_8859_1));
            BufferedReader feed = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            String reply = feed.readLine();
            if (!"+OK".equals(reply)) {
                throw new IOException("Redis answered MONITOR with " + reply);
            }
            monitor(remaining, load, sent);
            String endMark = server.redis().echo(UUID.randomUUID().toString());
            feed.lines()
                    .takeWhile(line -> !line.contains(endMark))
                    .mapToInt(line -> line.contains(" lua] \"") ? 0 : 1)
                    .forEach(sent);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String info(Server server, String section, String field) {
        return server.redis()
                .info(section)
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findFirst()
                .orElseThrow();
    }

    @Override
    public void close() {
        client.shutdown();
    }

    interface Load {
        void run() throws InterruptedException;
    }
}
