package dev.latchkey.localredis;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Just enough of the Redis protocol to run commands, so that this module forces no client on its users. */
final class RespConnection implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 10_000;

    private final Socket socket = new Socket();
    private final int port;
    private final Charset charset;
    private final InputStream replies;

    RespConnection(int port, Charset charset) {
        this.port = port;
        this.charset = charset;
        try {
            socket.connect(Loopback.address(port), TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            replies = new BufferedInputStream(socket.getInputStream());
        } catch (IOException e) {
            close();
            throw noAnswer(e);
        }
    }

    /** Runs one command and returns its reply as text. */
    String call(String... command) {
        try {
            socket.getOutputStream().write(encode(command));
            return readReply();
        } catch (IOException e) {
            throw noAnswer(e);
        }
    }

    @Override
    public void close() {
        Closeables.closeQuietly(socket);
    }

    private UncheckedIOException noAnswer(IOException cause) {
        return new UncheckedIOException("Redis on port " + port + " did not answer: " + cause.getMessage(), cause);
    }

    /** Reads a reply that has one {@code name:value} on each line. */
    static Map<String, String> fields(String reply) {
        return reply.lines()
                .map(line -> line.split(":", 2))
                .filter(pair -> pair.length == 2)
                .collect(Collectors.toUnmodifiableMap(pair -> pair[0], pair -> pair[1], (first, second) -> first));
    }

    private byte[] encode(String[] command) {
        StringBuilder request = new StringBuilder("*" + command.length + "\r\n");
        for (String word : command) {
            request.append("$" + word.getBytes(charset).length + "\r\n" + word + "\r\n");
        }
        return request.toString().getBytes(charset);
    }

    private String readReply() throws IOException {
        String line = readLine();
        String rest = line.substring(1);
        return switch (line.charAt(0)) {
            case '+', ':' -> rest;
            case '$' -> readString(Integer.parseInt(rest));
            case '*' -> readArray(Integer.parseInt(rest));
            default -> throw new IllegalStateException("Redis answered: " + rest);
        };
    }

    private String readString(int length) throws IOException {
        if (length < 0) {
            return "";
        }
        String text = new String(replies.readNBytes(length), charset);
        readLine();
        return text;
    }

    private String readArray(int size) throws IOException {
        StringJoiner elements = new StringJoiner("\n");
        for (int i = 0; i < size; i++) {
            elements.add(readReply());
        }
        return elements.toString();
    }

    private String readLine() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = replies.read(); next != '\n'; next = replies.read()) {
            if (next < 0) {
                throw new EOFException("the connection was closed");
            }
            if (next != '\r') {
                line.write(next);
            }
        }
        return line.toString(charset);
    }
}
