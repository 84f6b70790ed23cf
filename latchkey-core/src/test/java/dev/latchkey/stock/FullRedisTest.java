package dev.latchkey.stock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;

/** A Redis at {@code maxmemory} can be emptied. These tests also run on Redis 6.2. */
@Execution(CONCURRENT)
class FullRedisTest {
    @Nested
    class Alone extends FullRedisContract {}

    @Nested
    @Tag("full")
    class WithAReplica extends FullRedisContract {
        WithAReplica() {
            closeLater(Replicas.of(redis));
            eventually(() -> {
                sale.confirm("shows whether the client waits for the replica");
                assertThat(redis.info("commandstats")).containsKey("cmdstat_wait");
            });
        }
    }
}
