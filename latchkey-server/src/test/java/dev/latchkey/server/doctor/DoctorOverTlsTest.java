package dev.latchkey.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class DoctorOverTlsTest {
    private static final String KEYTOOL =
            Path.of(System.getProperty("java.home"), "bin", "keytool").toString();

    @TempDir
    Path folder;

    @Test
    void aClusterThatAnnouncesAddressesIsCheckedAgainstTheGivenName() throws Exception {
        run(
                "openssl",
                "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=DNS:localhost -keyout key -out cert");
        run(KEYTOOL, "-importcert -noprompt -file cert -keystore trusted -storepass changeit");
        int port;
        int busPort;
        try (LocalRedis placeholder = LocalRedis.start();
                LocalRedis another = LocalRedis.start()) {
            port = placeholder.port();
            busPort = another.port();
        }
        try (LocalRedis node = LocalRedis.builder()
                .config("cluster-enabled", "yes")
                .config("cluster-announce-ip", "127.0.0.1")
                .config("cluster-port", Integer.toString(busPort))
                .config("tls-cluster", "yes")
                .config("tls-port", Integer.toString(port))
                .config("tls-cert-file", folder + "/cert")
                .config("tls-ca-cert-file", folder + "/cert")
                .config("tls-key-file", folder + "/key")
                .config("tls-auth-clients", "no")
                .start()) {
            node.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
            await().until(() -> node.call("CLUSTER", "INFO").contains("cluster_state:ok"));

            List<String> options = List.of(
                    "-XX:TieredStopAtLevel=1",
                    "-Djavax.net.ssl.trustStore=" + folder + "/trusted",
                    "-Djavax.net.ssl.trustStorePassword=changeit");
            assertThat(outputOf(Cli.process(options, "doctor", "--redis", "rediss://localhost:" + port)))
                    .contains("127.0.0.1:" + port)
                    .containsPattern("ok +rights");
        }
    }

    private void run(String program, String arguments) throws Exception {
        ProcessBuilder command = new ProcessBuilder(program).directory(folder.toFile());
        command.command().addAll(List.of(arguments.split(" ", -1)));
        assertThat(command.start().waitFor()).as("the exit code of %s", program).isZero();
    }

    private static String outputOf(ProcessBuilder command) throws Exception {
        Process process = command.redirectErrorStream(true).start();
        try {
            return new String(process.getInputStream().readAllBytes(), UTF_8);
        } finally {
            process.destroyForcibly();
        }
    }
}
