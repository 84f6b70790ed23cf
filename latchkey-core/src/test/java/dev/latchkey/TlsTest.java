package dev.latchkey;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.RemoteHolder;
import dev.latchkey.testing.Settings;
import dev.latchkey.testing.SingleServerFixture;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Needs openssl and a redis-server built with TLS. */
@Tag("full")
class TlsTest extends SingleServerFixture {
    private static final String PASSWORD = "tls-s3cr3t";
    private static final String STORE_PASSWORD = "not-a-secret";

    @TempDir
    Path folder;

    private Path certificate;
    private LocalRedis server;
    private String url;

    /** Starts a server with a self-signed certificate for this name. */
    private void start(String certified, LocalRedis.Builder builder) throws Exception {
        certificate = folder.resolve("certificate.pem");
        String privateKey = folder.resolve("key.pem").toString();
        Process openssl = new ProcessBuilder(
                        "openssl",
                        "req",
                        "-x509",
                        "-nodes",
                        "-newkey",
                        "rsa:2048",
                        "-days",
                        "1",
                        "-subj",
                        "/CN=test",
                        "-addext",
                        "subjectAltName=" + certified,
                        "-keyout",
                        privateKey,
                        "-out",
                        certificate.toString())
                .start();
        assertThat(openssl.waitFor()).as("openssl's exit status").isZero();

        // The fixture's own server gives up its port, which is known to be free.
        redis.kill();
        server = closeLater(builder.password(PASSWORD)
                .config("tls-port", Integer.toString(redis.port()))
                .config("tls-cert-file", certificate.toString())
                .config("tls-key-file", privateKey)
                .config("tls-ca-cert-file", certificate.toString())
                .config("tls-auth-clients", "no")
                .start());
        url = "rediss://:" + PASSWORD + "@127.0.0.1:" + redis.port();
    }

    @Test
    void aJvmThatTrustsTheCertificateLocksOverTls() throws Exception {
        start("IP:127.0.0.1", LocalRedis.builder());
        List<String> trust = List.of(
                "-Djavax.net.ssl.trustStore=" + trustStore(), "-Djavax.net.ssl.trustStorePassword=" + STORE_PASSWORD);
        RemoteHolder holder = closeLater(new RemoteHolder(List.of(), trust, url, name, PATIENCE));
        assertThat(holder.ask("acquire")).isEqualTo("done");
        assertThat(server.call("EXISTS", key)).isEqualTo("1");
    }

    @Test
    void anUntrustedCertificateIsRefusedUnlessTheUrlWaivesTheCheck() throws Exception {
        start("IP:127.0.0.1", LocalRedis.builder());
        assertRefusal(() -> connect(url), LatchkeyException.class, "certificate", PASSWORD);
        assertThat(connect(url + "?verifyPeer=NONE").lock(name).tryAcquire()).isPresent();
    }

    @Test
    void aPlainUrlOnTheTlsPortSuggestsTheRightScheme() throws Exception {
        start("IP:127.0.0.1", LocalRedis.builder());
        assertRefusal(
                () -> connect(url.replace("rediss:", "redis:")),
                RedisUnavailableException.class,
                "rediss://",
                PASSWORD);
    }

    @Test
    void aClusterThatAnnouncesAddressesIsCheckedAgainstTheGivenName() throws Exception {
        startCluster("DNS:localhost");
        Latchkey client = trustingTheCertificate("localhost");
        assertThat(client.primaries()).extracting(RedisURI::getHost).containsExactly("127.0.0.1");
        assertThat(client.lock(name).tryAcquire()).isPresent();
        eventually(() -> assertThat(server.call("PUBSUB", "CHANNELS", "latchkey:*:wake:*"))
                .isNotEmpty());
    }

    @Test
    void aCertificateForAnotherNameIsRefusedAsSuch() throws Exception {
        startCluster("DNS:other.example");
        for (String host : List.of("localhost", "127.0.0.1")) {
            assertRefusal(() -> trustingTheCertificate(host), LatchkeyException.class, "another name", PASSWORD);
        }
    }

    private void startCluster(String certified) throws Exception {
        // The default port of the bus can be among those that the system gives to outgoing connections.
        int busPort;
        try (LocalRedis placeholder = LocalRedis.start()) {
            busPort = placeholder.port();
        }
        start(
                certified,
                LocalRedis.builder()
                        .config("cluster-enabled", "yes")
                        .config("cluster-port", Integer.toString(busPort))
                        .config("tls-cluster", "yes")
                        .config("cluster-announce-ip", "127.0.0.1"));
        server.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        eventually(() -> assertThat(server.call("CLUSTER", "INFO")).contains("cluster_state:ok"));
    }

    private Latchkey trustingTheCertificate(String host) {
        RedisClient lettuce = closeLater(RedisClient.create());
        lettuce.setOptions(ClientOptions.builder()
                .sslOptions(
                        SslOptions.builder().trustManager(certificate.toFile()).build())
                .build());
        RedisURI address = RedisURI.create(url.replace("127.0.0.1", host));
        return closeLater(Settings.DEFAULTS.connect(Latchkey.builder(lettuce, address)));
    }

    private Path trustStore() throws Exception {
        Path file = folder.resolve("trusted.p12");
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (InputStream in = Files.newInputStream(certificate);
                OutputStream out = Files.newOutputStream(file)) {
            store.setCertificateEntry(
                    "redis", CertificateFactory.getInstance("X.509").generateCertificate(in));
            store.store(out, STORE_PASSWORD.toCharArray());
        }
        return file;
    }
}
