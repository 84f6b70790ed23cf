package dev.latchkey;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.testing.RemoteHolder;
import dev.latchkey.testing.SingleServerFixture;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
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

    @BeforeEach
    void startAServerWithASelfSignedCertificate() throws Exception {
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
                        "subjectAltName=IP:127.0.0.1",
                        "-keyout",
                        privateKey,
                        "-out",
                        certificate.toString())
                .start();
        assertThat(openssl.waitFor()).as("openssl's exit status").isZero();

        // The fixture's own server gives up its port, which is known to be free.
        redis.kill();
        server = closeLater(LocalRedis.builder()
                .password(PASSWORD)
                .config("tls-port", Integer.toString(redis.port()))
                .config("tls-cert-file", certificate.toString())
                .config("tls-key-file", privateKey)
                .config("tls-auth-clients", "no")
                .start());
        url = "rediss://:" + PASSWORD + "@127.0.0.1:" + redis.port();
    }

    @Test
    void aJvmThatTrustsTheCertificateLocksOverTls() throws Exception {
        List<String> trust = List.of(
                "-Djavax.net.ssl.trustStore=" + trustStore(), "-Djavax.net.ssl.trustStorePassword=" + STORE_PASSWORD);
        RemoteHolder holder = closeLater(new RemoteHolder(List.of(), trust, url, name, PATIENCE));
        assertThat(holder.ask("acquire")).isEqualTo("done");
        assertThat(server.call("EXISTS", key)).isEqualTo("1");
    }

    @Test
    void anUntrustedCertificateIsRefusedUnlessTheUrlWaivesTheCheck() throws Exception {
        assertRefusal(() -> connect(url), LatchkeyException.class, "certificate", PASSWORD);
        assertThat(connect(url + "?verifyPeer=NONE").lock(name).tryAcquire()).isPresent();
    }

    @Test
    void aPlainUrlOnTheTlsPortSuggestsTheRightScheme() {
        assertRefusal(
                () -> connect(url.replace("rediss:", "redis:")),
                RedisUnavailableException.class,
                "rediss://",
                PASSWORD);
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
