package dev.latchkey.server.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;

/** One run of {@code examples/storefront}, in which ann buys a unit of A. */
record Storefront(Process node) {
    static Storefront start(int port, String sale, String orderId) throws IOException {
        ProcessBuilder node =
                new ProcessBuilder("node", "../examples/storefront/storefront.mjs", sale, "A", orderId, "ann");
        node.environment()
                .putAll(Map.of(
                        "LATCHKEY_URL",
                        "http://127.0.0.1:" + port,
                        "LATCHKEY_ORDER_TOKEN",
                        Services.ORDER_TOKEN,
                        "LATCHKEY_READ_TOKEN",
                        Services.READ_TOKEN,
                        "NODE_NO_WARNINGS",
                        "1"));
        return new Storefront(node.redirectErrorStream(true).start());
    }

    /** Waits for the run to end with this status, and returns what it has printed. */
    String exitsWith(int status) throws IOException, InterruptedException {
        String output = new String(node.getInputStream().readAllBytes(), UTF_8);
        assertThat(node.waitFor()).as(output).isEqualTo(status);
        return output;
    }
}
