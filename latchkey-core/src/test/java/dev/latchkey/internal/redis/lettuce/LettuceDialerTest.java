package dev.latchkey.internal.redis.lettuce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.redis.ErrorTranslator;
import dev.latchkey.testing.Background;
import dev.latchkey.testing.SingleServerFixture;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/** Why a dial failed, and how often it is repeated to find out. It keeps the cores busy, so it runs alone. */
@Isolated
class LettuceDialerTest extends SingleServerFixture {
    private static final int THREADS = 4;
    private static final int DIALS_EACH = 300;

    private final AtomicInteger accepted = new AtomicInteger();

    /** Lettuce loses a cause only in a race, which cannot be forced, so this dials many times. */
    @ParameterizedTest(name = "client's own address: {0}, subscriber: {1}")
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void everyRefusedDialNamesItsCause(boolean clientsOwn, boolean subscriber) throws Exception {
        RedisURI uri = RedisURI.create("redis://nobody:wrong@127.0.0.1:" + redis.port());
        LettuceDialer dialer = LettuceDialer.borrowing(closeLater(RedisClient.create(uri)));
        LettuceAddress server = clientsOwn ? LettuceAddress.CLIENTS_OWN : LettuceAddress.of(uri);

        Set<String> messages =
                messagesOf(() -> subscriber ? dialer.dialPubSub(server, PATIENCE) : dialer.dial(server, PATIENCE));

        assertThat(messages).containsExactly("Cannot connect to Redis: the user name or the password is wrong.");
    }

    /** With nothing to say to the server, the handshake ends on the thread that fetched the credentials. */
    @Test
    void aConnectionWhoseCredentialsCameLateTakesCommandsAtOnce() throws Exception {
        RedisClient lettuce = closeLater(RedisClient.create());
        lettuce.setOptions(ClientOptions.builder()
                .protocolVersion(ProtocolVersion.RESP2)
                .pingBeforeActivateConnection(false)
                .build());
        RedisURI uri = RedisURI.builder(RedisURI.create(redis.url()))
                .withLibraryName("")
                .withLibraryVersion("")
                .withAuthentication(() -> Mono.just(RedisCredentials.just(null, (char[]) null)))
                .build();
        LettuceDialer dialer = closeLater(LettuceDialer.sharing(lettuce));
        for (int i = 0; i < 50; i++) {
            CompletableFuture<String> pong = dialer.dial(LettuceAddress.of(uri), PATIENCE)
                    .thenCompose(connection -> connection.ping().thenApply(String::valueOf));
            assertThat(resultOf(pong)).isEqualTo("PONG");
        }
    }

    @Test
    void aPeerThatHangsUpGetsOneBurstOfDials() throws Exception {
        LettuceDialer dialer = closeLater(LettuceDialer.withOwnThreads());
        LettuceAddress peer = peerThatHangsUpAfter(() -> {});

        Throwable error = failureWithin(PATIENCE, dialer.dial(peer, PATIENCE));
        assertThat(ErrorTranslator.ofDial("Redis", error).message()).contains("ended during the handshake");
        assertThat(accepted).hasValue(1 + HandshakeRetry.MAX_REPEATS);

        assertThat(failureWithin(PATIENCE, dialer.dial(peer, PATIENCE))).isNotNull();
        assertThat(accepted).hasValue(2 + HandshakeRetry.MAX_REPEATS);
    }

    @Test
    void aPeerThatIsSlowToHangUpIsDialledOnce() throws Exception {
        LettuceDialer dialer = closeLater(LettuceDialer.withOwnThreads());
        LettuceAddress peer = peerThatHangsUpAfter(() -> Thread.sleep(1100));

        assertThat(failureWithin(PATIENCE, dialer.dial(peer, Duration.ofSeconds(2))))
                .isNotNull();
        eventually(() -> assertThat(accepted).hasValue(1));
    }

    @Test
    void closingEndsTheRepeats() throws Exception {
        LettuceDialer dialer = LettuceDialer.borrowing(closeLater(RedisClient.create()));
        LettuceAddress peer = peerThatHangsUpAfter(dialer::close);

        assertThat(failureWithin(PATIENCE, dialer.dial(peer, PATIENCE))).isNotNull();
        assertThat(accepted).hasValue(1);
    }

    private LettuceAddress peerThatHangsUpAfter(Background.Job job) throws IOException {
        ServerSocket peer = closeLater(new ServerSocket(0, 0, InetAddress.getLoopbackAddress()));
        var unused = Background.run(() -> {
            while (!peer.isClosed()) {
                try (Socket socket = peer.accept()) {
                    accepted.incrementAndGet();
                    job.run();
                    socket.shutdownOutput();
                    // Closing on unread bytes would reset the connection.
                    socket.getInputStream().transferTo(OutputStream.nullOutputStream());
                }
            }
        });
        return LettuceAddress.of(RedisURI.create(peer.getInetAddress().getHostAddress(), peer.getLocalPort()));
    }

    private static Set<String> messagesOf(Supplier<CompletableFuture<?>> dial) throws Exception {
        Set<String> messages = ConcurrentHashMap.newKeySet();
        Background.runOnThreads(THREADS, () -> {
            for (int i = 0; i < DIALS_EACH; i++) {
                Throwable error = failureWithin(PATIENCE, dial.get());
                messages.add(ErrorTranslator.ofDial("Redis", error).message());
            }
        });
        return messages;
    }
}
