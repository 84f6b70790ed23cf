package dev.latchkey.server.serve;

import static dev.latchkey.server.serve.Client.order;
import static dev.latchkey.server.serve.Services.ADMIN_TOKEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.latchkey.localredis.ChildProcess;
import dev.latchkey.server.Cli;
import dev.latchkey.server.Main;
import dev.latchkey.server.local.DataFolder;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The service as a process of its own. */
@Order(1)
class KilledServiceTest {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String SALE = "/v1/sales/drop";
    private static final int BUYERS = 8;

    @TempDir
    Path folder;

    @Test
    void killingTheServiceOrItsRedisLosesNoAcknowledgedOrder() throws Exception {
        Set<String> acknowledged = ConcurrentHashMap.newKeySet();
        long recorded;
        try (ChildProcess first = serve()) {
            Client api = clientOf(first);
            api.put(SALE, "{'stock': {'A': 1000000}}").ok();
            assertThat(ServeCommandTest.refusal(folder, 3)).contains("Another", folder.toString());

            List<Thread> buyers = IntStream.range(0, BUYERS)
                    .mapToObj(buyer -> new Thread(() -> buyUntilCutOff(api, "b" + buyer, acknowledged)))
                    .toList();
            buyers.forEach(Thread::start);
            recorded = awaitAppliedAbove(api, 200);
            // H2 shows a commit a moment before it saves it, so only the next one proves that it has returned.
            awaitAppliedAbove(api, recorded);
            first.kill();
            for (Thread buyer : buyers) {
                buyer.join();
            }
        }

        assertThat(eventsInTheLedgersFile()).isGreaterThanOrEqualTo(recorded);

        try (ChildProcess second = serve()) {
            Client api = clientOf(second);
            ProcessHandle process = ProcessHandle.of(second.pid()).orElseThrow();
            ProcessHandle redis = redisOf(process);
            redis.destroyForcibly();
            await().atMost(PATIENCE)
                    .until(() -> !redis.isAlive() && api.get(SALE).status() == 200);

            acknowledged.forEach(id -> api.get(SALE + "/orders/" + id).ok());
            assertThat(api.get(SALE).ok().get("sold").asInt())
                    .isBetween(acknowledged.size(), acknowledged.size() + BUYERS);
            await().atMost(PATIENCE).untilAsserted(() -> {
                var ledger = api.get(SALE + "/ledger").ok();
                assertThat(ledger.get("applied"))
                        .as("%s", ledger)
                        .isEqualTo(api.get(SALE).ok().get("events"));
            });

            api.raw("GET / HTTP/1.1", "Host: localhost", "Authorization : Bearer " + ADMIN_TOKEN);
            ProcessHandle revived = redisOf(process);
            process.destroy();
            await().atMost(PATIENCE).until(() -> !second.isAlive() && !revived.isAlive());
            assertThat(second.output()).doesNotContain(ADMIN_TOKEN, "\tat ");
        }
    }

    private static long awaitAppliedAbove(Client api, long events) {
        return await().atMost(PATIENCE)
                .until(() -> api.get(SALE + "/ledger").ok().get("applied").asLong(), applied -> applied > events);
    }

    private long eventsInTheLedgersFile() throws SQLException {
        try (Connection ledger = DriverManager.getConnection(new DataFolder(folder).jdbcUrl());
                Statement query = ledger.createStatement();
                ResultSet sum = query.executeQuery("SELECT SUM(applied_events) FROM latchkey_sales")) {
            sum.next();
            return sum.getLong(1);
        }
    }

    private ChildProcess serve() {
        List<String> command = new ArrayList<>(List.of("env", "LATCHKEY_ADMIN_TOKEN=" + ADMIN_TOKEN));
        command.addAll(ChildProcess.javaCommand(
                Cli.QUICK_START, Main.class, "serve", "--port", "0", "--data", folder.toString()));
        return ChildProcess.start(command);
    }

    static Client clientOf(ChildProcess service) throws InterruptedException {
        String ready = service.awaitLine("is ready at", PATIENCE);
        return new Client(ready.substring(ready.indexOf("http"))).bearing(ADMIN_TOKEN);
    }

    private static ProcessHandle redisOf(ProcessHandle service) {
        return service.children()
                .filter(child -> child.info().command().orElse("").matches(".*/(redis|valkey)-[\\w-]+"))
                .findAny()
                .orElseThrow();
    }

    private static void buyUntilCutOff(Client api, String buyer, Set<String> acknowledged) {
        try {
            for (int n = 0; ; ) {
                String id = buyer + "-" + n;
                if (api.put(SALE + "/orders/" + id, order(buyer, "A", 1)).status() == 200) {
                    acknowledged.add(id);
                    n++;
                }
            }
        } catch (CompletionException killed) {
            // The order in flight may or may not have been taken.
        }
    }
}
