package dev.latchkey.lab.bench.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.latchkey.lab.bench.BenchmarkFailure;
import dev.latchkey.lab.bench.Load;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Sends orders over kept-alive connections, one at a time on each, all from the calling thread. The service shares the
 * cores, so an order costs little more than one write and one read: the request is built once, and only the digits of its
 * id and buyer change. Not thread-safe.
 */
final class LoadGenerator implements AutoCloseable {
    private static final long ANSWER_SECONDS = 60;
    private static final int DIGITS = Long.toString(Load.FIRST_NUMBER).length();
    private static final int MAX_ANSWER_BYTES = 4 << 10;
    private static final String VERSION = "HTTP/1.1 ";
    private static final int STATUS_DIGITS = 3;
    private static final String LENGTH = "\r\nContent-Length: ";
    private static final String END_OF_HEAD = "\r\n\r\n";
    private static final String GREETING = "OPTIONS * HTTP/1.1\r\nHost: localhost" + END_OF_HEAD;
    private static final AtomicLong NUMBERS = new AtomicLong(Load.FIRST_NUMBER);

    /** Hears of each answer. */
    interface Listener {
        void answered(int status, long startNanos);
    }

    private static final class Connection {
        private final SocketChannel socket;
        private long startNanos;
        private String received = "";

        Connection(SocketChannel socket) {
            this.socket = socket;
        }
    }

    private final List<Connection> connections = new ArrayList<>();
    private final Deque<Connection> idle = new ArrayDeque<>();
    private final ByteBuffer input = ByteBuffer.allocate(MAX_ANSWER_BYTES);
    private final Selector selector;
    private final ByteBuffer request;
    private final int idAt;
    private final int buyerAt;

    /** Connects to the sale at this address. Each order is for one unit, under a new id and buyer. */
    LoadGenerator(URI sale, int count) {
        String number = "#".repeat(DIGITS);
        String body = "{\"buyer\":\"b" + number + "\",\"lines\":[{\"sku\":\"" + Load.SKU + "\",\"quantity\":1}]}";
        String text = "PUT " + sale.getPath() + "/orders/o" + number + " HTTP/1.1\r\nHost: " + sale.getAuthority()
                + "\r\nContent-Type: application/json" + LENGTH + body.length() + END_OF_HEAD + body;
        request = ByteBuffer.allocateDirect(text.length()).put(text.getBytes(ISO_8859_1));
        idAt = text.indexOf(number);
        buyerAt = text.lastIndexOf(number);
        try {
            selector = Selector.open();
            while (connections.size() < count) {
                Connection connection =
                        new Connection(SocketChannel.open(new InetSocketAddress(sale.getHost(), sale.getPort())));
                connections.add(connection);
                connection.socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
                // The service closes a connection that is silent for its first 10 s, and some wait longer for their
                // turn.
                connection.socket.write(ISO_8859_1.encode(GREETING));
                connection.socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, connection);
            }
            while (idle.size() < count) {
                awaitAnswers((status, startNanos) -> {});
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Has each connection send its next order as soon as the last is answered, and then waits for the last answers. */
    void saturate(BooleanSupplier running, Listener listener) {
        send(running, System::nanoTime, listener);
    }

    /** Sends on a timetable, whatever the answers. An order starts when it is due, even if no connection is free. */
    void pace(double perSecond, BooleanSupplier running, Listener listener) {
        long startNanos = System.nanoTime();
        AtomicLong sent = new AtomicLong();
        double gapNanos = (double) SECONDS.toNanos(1) / perSecond;
        send(running, () -> startNanos + (long) ((double) sent.getAndIncrement() * gapNanos), listener);
    }

    private void send(BooleanSupplier running, LongSupplier timetable, Listener listener) {
        try {
            while (running.getAsBoolean()) {
                while (idle.isEmpty()) {
                    awaitAnswers(listener);
                }
                long dueNanos = timetable.getAsLong();
                while (System.nanoTime() - dueNanos < 0) {
                    receive(Math.max(1, NANOSECONDS.toMillis(dueNanos - System.nanoTime())), listener);
                }
                order(idle.remove(), dueNanos);
            }
            while (idle.size() < connections.size()) {
                awaitAnswers(listener);
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private void order(Connection connection, long startNanos) throws IOException {
        byte[] number = Long.toString(NUMBERS.getAndIncrement()).getBytes(ISO_8859_1);
        request.clear().put(idAt, number).put(buyerAt, number);
        connection.startNanos = startNanos;
        if (connection.socket.write(request) < request.capacity()) {
            throw new IOException("an idle socket did not take a whole request");
        }
    }

    private void awaitAnswers(Listener listener) throws IOException {
        if (receive(SECONDS.toMillis(ANSWER_SECONDS), listener) == 0) {
            throw new BenchmarkFailure("no answer came for " + ANSWER_SECONDS + " s");
        }
    }

    private int receive(long timeoutMillis, Listener listener) throws IOException {
        return selector.select(key -> read((Connection) key.attachment(), listener), timeoutMillis);
    }

    private void read(Connection connection, Listener listener) {
        try {
            if (connection.socket.read(input.clear()) < 0) {
                throw new BenchmarkFailure("the service closed a connection");
            }
        } catch (IOException e) {
            throw failure(e);
        }
        String answer = connection.received.concat(new String(input.array(), 0, input.position(), ISO_8859_1));
        if (isWhole(answer)) {
            connection.received = "";
            idle.add(connection);
            int status = Integer.parseInt(answer, VERSION.length(), VERSION.length() + STATUS_DIGITS, 10);
            listener.answered(status, connection.startNanos);
        } else {
            connection.received = answer;
        }
    }

    private static boolean isWhole(String answer) {
        int headEnd = answer.indexOf(END_OF_HEAD);
        if (headEnd < 0) {
            return false;
        } else if (!answer.contains(LENGTH)) {
            throw new BenchmarkFailure("an answer had no length: " + answer);
        }
        int lengthAt = answer.indexOf(LENGTH) + LENGTH.length();
        int length = Integer.parseInt(answer, lengthAt, answer.indexOf('\r', lengthAt), 10);
        return answer.length() >= headEnd + END_OF_HEAD.length() + length;
    }

    private static BenchmarkFailure failure(IOException cause) {
        return new BenchmarkFailure("a connection failed with " + cause, cause);
    }

    @Override
    public void close() {
        try {
            selector.close();
            for (Connection connection : connections) {
                connection.socket.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
