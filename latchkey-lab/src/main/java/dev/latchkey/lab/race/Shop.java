package dev.latchkey.lab.race;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.latchkey.lab.race.strategy.Step;
import dev.latchkey.localredis.ChildProcess;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;

/** The race's handle on one {@link ShopServer} process. Safe for many threads. */
final class Shop implements AutoCloseable {
    private static final String HOST = InetAddress.getLoopbackAddress().getHostAddress();
    private static final Duration START_LIMIT = Duration.ofSeconds(90);
    private static final Duration CONTROL_LIMIT = Duration.ofSeconds(90);

    /** A shop lives for a minute, on cores that it shares: quick compilation and a small collector suit that best. */
    private static final List<String> JVM_OPTIONS = List.of("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .executor(Runnable::run)
            .build();

    private final int number;
    private final ChildProcess process;
    private volatile int port;

    /** Starts the process. Call {@link #awaitReady} before anything else. */
    Shop(int number, String redisUrl) {
        this.number = number;
        this.process = ChildProcess.start(ChildProcess.javaCommand(JVM_OPTIONS, ShopServer.class));
        // Not an argument, which other users of the machine could read along with its password.
        process.send(redisUrl);
    }

    void awaitReady() {
        try {
            port = Integer.parseInt(
                    process.awaitLine(ShopServer.READY, START_LIMIT).substring(ShopServer.READY.length()));
        } catch (InterruptedException e) {
            throw RaceException.interrupted(e);
        } catch (IllegalStateException e) {
            throw new RaceException("Shop " + number + " did not start: " + e.getMessage(), e);
        }
    }

    int number() {
        return number;
    }

    /** Has no time limit: an unfair lock can keep one order waiting for the whole sale. */
    Answer deductStock() {
        return send(request("/deduct_stock").POST(HttpRequest.BodyPublishers.noBody()), Answer.class);
    }

    void open(ShopServer.Opening opening) {
        control("/open", opening);
    }

    /** Closes the clients of the lock's own servers. */
    void leaveSite() {
        control("/leave_site");
    }

    void restock(int units) {
        control("/restock", units);
    }

    int unitsLeft() {
        return send(request("/units_left").timeout(CONTROL_LIMIT), Integer.class);
    }

    void setTrap(Step.Kind step) {
        control("/set_trap", step);
    }

    void awaitTrap() {
        send(request("/await_trap"), Boolean.class);
    }

    void openTrap() {
        control("/open_trap");
    }

    void freeze() {
        process.freeze();
    }

    void thaw() {
        process.thaw();
    }

    boolean isAlive() {
        return process.isAlive();
    }

    void kill() {
        process.kill();
    }

    @Override
    public void close() {
        process.close();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://" + HOST + ":" + port + path));
    }

    private void control(String path) {
        send(request(path).timeout(CONTROL_LIMIT).POST(HttpRequest.BodyPublishers.noBody()), Boolean.class);
    }

    private void control(String path, Object body) {
        String json = JSON.valueToTree(body).toString();
        send(request(path).timeout(CONTROL_LIMIT).POST(HttpRequest.BodyPublishers.ofString(json)), Boolean.class);
    }

    private <T> T send(HttpRequest.Builder request, Class<T> replyType) {
        try {
            HttpResponse<byte[]> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
            if (response.statusCode() != HttpURLConnection.HTTP_OK) {
                throw new RaceException("Shop " + number + " failed: " + JSON.readValue(response.body(), String.class));
            }
            return JSON.readValue(response.body(), replyType);
        } catch (IOException e) {
            throw new RaceException("Shop " + number + " did not answer: " + e, e);
        } catch (InterruptedException e) {
            throw RaceException.interrupted(e);
        }
    }
}
