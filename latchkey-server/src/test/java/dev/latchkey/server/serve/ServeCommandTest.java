package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.server.Cli;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@StartsService
class ServeCommandTest {
    @TempDir
    Path folder;

    @Test
    void itListensBeyondThisMachineOnlyWithAToken() {
        assertThat(refusal(2, "--bind", "0.0.0.0")).contains("LATCHKEY_ADMIN_TOKEN");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void weakTokensAreRefusedAndNotShown() throws IOException {
        String weak = Files.writeString(folder.resolve("weak"), "sesame\n").toString();
        String good =
                Files.writeString(folder.resolve("good"), ADMIN_TOKEN + "\n").toString();

        assertThat(refusal(2, "--order-token-file", weak))
                .contains("16 to 1,024")
                .doesNotContain("sesame");
        assertThat(refusal(2, "--order-token-file", good, "--admin-token-file", good))
                .contains("are the same")
                .doesNotContain(ADMIN_TOKEN);
        assertThat(refusal(2, "--read-token-file", good, "--admin-token-file", good))
                .contains("admin token and the read token are the same");
        assertThat(refusal(2, "--admin-token-file", ADMIN_TOKEN))
                .contains("Cannot read")
                .doesNotContain(ADMIN_TOKEN);
    }

    @Test
    void aFailedStartNamesItsCauseInOneLineWithoutPasswords() throws IOException {
        try (LocalRedis redis = LocalRedis.builder().password("right").start();
                ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(refusal(3, "--redis", redis.url().replace("right", "sesame"), "--no-ledger"))
                    .containsIgnoringCase("password")
                    .doesNotContain("sesame");
            assertThat(refusal(3, "--redis", redis.url(), "--no-ledger", "--port", "" + taken.getLocalPort()))
                    .contains("Cannot listen on port " + taken.getLocalPort());
            assertThat(refusal(2, "--redis", redis.url(), "--jdbc", "postgres://shop:sesame@127.0.0.1/shop"))
                    .contains("jdbc:postgresql:")
                    .doesNotContain("sesame");
        }
    }

    private String refusal(int exitCode, String... flags) {
        return refusal(folder, exitCode, flags);
    }

    /** Returns the one line with which {@code serve} refuses to start. */
    static String refusal(Path folder, int exitCode, String... flags) {
        List<String> arguments = new ArrayList<>(List.of("serve", "--data", folder.toString()));
        arguments.addAll(List.of(flags));
        if (!arguments.contains("--port")) {
            arguments.addAll(List.of("--port", "0"));
        }
        String err = Cli.run(arguments.toArray()).exitsWith(exitCode).err();
        assertThat(err).hasLineCount(1);
        return err;
    }
}
