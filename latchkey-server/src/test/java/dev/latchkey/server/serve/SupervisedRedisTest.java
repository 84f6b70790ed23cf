package dev.latchkey.server.serve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.latchkey.server.local.DataFolder;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

@StartsService
class SupervisedRedisTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Test
    void whyRedisEndedAndWhyItDoesNotStartAreLoggedUntilItIsBack(@TempDir Path folder) throws IOException {
        List<String> log = new CopyOnWriteArrayList<>();
        AppenderBase<ILoggingEvent> listener = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                log.add(event.getFormattedMessage());
            }
        };
        listener.start();
        Logger logger = (Logger) LoggerFactory.getLogger(SupervisedRedis.class);
        logger.addAppender(listener);
        try (SupervisedRedis redis = new SupervisedRedis(new DataFolder(folder))) {
            URI url = URI.create(redis.url());
            String password = url.getUserInfo().substring(1);
            Path files = Files.move(folder.resolve("redis"), folder.resolve("away"));
            send(url, "AUTH " + password + "\r\nSHUTDOWN NOSAVE\r\n");

            await().atMost(PATIENCE).until(() -> log.size() >= 2);
            assertThat(log.get(0)).contains("has ended", "in 0 s", "MB free", "bye bye");
            assertThat(log.get(1)).contains("did not start", "in 1 s", "No such file or directory");
            assertThat(log).noneMatch(line -> line.contains(password));

            Files.move(files, folder.resolve("redis"));
            await().atMost(PATIENCE).ignoreExceptions().until(() -> send(url, "PING\r\n") == '-');
        } finally {
            logger.detachAppender(listener);
        }
    }

    @Test
    void thePausesGrowUntilRedisHasRunSteadily() {
        Backoff backoff = new Backoff();

        assertThat(Stream.of(5, 0, 0, 3, 0, 0, 0, 59, 60, 0)
                        .map(run -> backoff.after(Duration.ofSeconds(run)).toSeconds()))
                .containsExactly(0L, 1L, 2L, 4L, 8L, 16L, 30L, 30L, 0L, 1L);
    }

    /** Returns the first byte of the reply. */
    private static int send(URI redis, String commands) throws IOException {
        try (Socket socket = new Socket(redis.getHost(), redis.getPort())) {
            socket.getOutputStream().write(commands.getBytes(StandardCharsets.UTF_8));
            return socket.getInputStream().read();
        }
    }
}
