package dev.latchkey.localredis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;

/** A bare connection that sends inline commands and reads one-line replies. */
final class Wire implements AutoCloseable {
    static final String CLOSED = "(closed)";

    private final Socket socket = new Socket();
    private final BufferedReader replies;

    Wire(int port) throws IOException {
        socket.setTcpNoDelay(true);
        socket.connect(Loopback.address(port));
        replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    void sendPart(String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(UTF_8));
    }

    void send(String command) throws IOException {
        sendPart(command + "\r\n");
    }

    String ask(String command) throws IOException {
        send(command);
        return reply();
    }

    String reply() throws IOException {
        return replyWithin(20_000);
    }

    /** Whether neither a reply nor a close arrives for a while. */
    boolean staysQuiet() throws IOException {
        try {
            replyWithin(200);
            return false;
        } catch (SocketTimeoutException e) {
            return true;
        }
    }

    private String replyWithin(int millis) throws IOException {
        socket.setSoTimeout(millis);
        try {
            String line = replies.readLine();
            return line == null ? CLOSED : line;
        } catch (SocketException e) {
            return CLOSED;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
