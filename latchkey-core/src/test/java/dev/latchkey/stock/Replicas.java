package dev.latchkey.stock;

import static dev.latchkey.testing.LockFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.localredis.LocalRedis;
import java.util.UUID;

/** Gives a single server a replica. */
final class Replicas {
    private Replicas() {}

    static LocalRedis of(LocalRedis primary) {
        primary.call("CONFIG", "SET", "repl-diskless-sync-delay", "0");
        LocalRedis replica = LocalRedis.builder()
                .config("replicaof", "127.0.0.1", Integer.toString(primary.port()))
                .start();
        awaitInStep(primary, replica);
        return replica;
    }

    static void awaitInStep(LocalRedis primary, LocalRedis replica) {
        eventually(() -> assertThat(replica.info("replication")).containsEntry("master_link_status", "up"));
        String value = UUID.randomUUID().toString();
        primary.call("SET", "in step", value);
        eventually(() -> assertThat(replica.call("GET", "in step")).isEqualTo(value));
    }
}
