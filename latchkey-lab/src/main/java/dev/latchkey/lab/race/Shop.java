package dev.latchkey.lab.race;

import dev.latchkey.lab.jvm.ChildJvm;
import dev.latchkey.lab.race.strategy.Step;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.json.JsonMapper;

/** The race's handle on one {@link ShopServer} process. Safe for many threads. */
record Shop(int number, ChildJvm<ShopApi> jvm, CompletableFuture<Integer> port) {
    /** A shop lives for a minute, on cores that it shares: quick compilation and a small collector suit that best. */
    private static final List<String> JVM_OPTIONS = List.of("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .executor(Runnable::run)
            .build();

    static Shop start(int number, String redisUrl) {
        var jvm = new ChildJvm<>("Shop " + number, JVM_OPTIONS, ShopServer.class, ShopApi.class, line -> {});
        // The URL is not a program argument, which other users of the machine could read along with its password.
        return new Shop(number, jvm, jvm.remote().listen(redisUrl));
    }

    ShopApi control() {
        return jvm.remote();
    }

    /** Has no time limit: an unfair lock can keep one order waiting for the whole sale. */
    Answer deductStock() throws InterruptedException {
        URI uri = URI.create("http://" + ShopServer.HOST.getHostAddress() + ":" + jvm.await(port) + ShopServer.PATH);
        try {
            HttpResponse<String> response = HTTP.send(
                    HttpRequest.newBuilder(uri)
                            .POST(HttpRequest.BodyPublishers.noBody())
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() != HttpURLConnection.HTTP_OK) {
                throw new IllegalStateException("Shop " + number + " failed: " + response.body());
            }
            return new Answer(number, List.of(JsonMapper.shared().readValue(response.body(), Step[].class)));
        } catch (IOException e) {
            throw new IllegalStateException("Shop " + number + " did not answer: " + e, e);
        }
    }
}
