package dev.latchkey.stock;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.latchkey.localredis.LocalRedis;
import dev.latchkey.sql.SqlLedger;
import dev.latchkey.sql.TestDatabase;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A sale that has lost history stops. These tests use single servers only, so that they also run on Redis 6.2. */
@Execution(CONCURRENT)
class SuspensionTest {
    @Nested
    class WithoutARestart extends SuspensionContract {}

    @Nested
    class BackToASnapshot extends CrashContract {
        BackToASnapshot() {
            super(LocalRedis.builder());
        }

        @Override
        void save() {
            redis.call("SAVE");
        }

        @Override
        void crash() {
            redis.restart();
        }

        @Test
        void theSaleStopsEvenIfEveryEarlierClientIsGone() throws Exception {
            sellWhatTheCrashWillLose();
            client.close();
            crash();

            Sale afterwards = otherServer();
            assertSuspended(afterwards, "append-only file");
            afterwards.resume();
            assertOpen(otherServer());
        }

        @Test
        @Tag("full")
        void aSnapshotOfAnEarlierSuspensionDoesNotSayThatTheLedgerHasChecked() throws Exception {
            SqlLedger ledger = closeLater(TestDatabase.h2()).newLedger();
            save();
            crash();
            assertSuspended(sale, "append-only file");
            ledger.catchUp(sale);
            save();
            sale.resume();
            sale.buy(boots("lost", 7));
            ledger.catchUp(sale);
            crash();

            assertThatThrownBy(sale::resume).hasMessageContaining("Run recover");
        }
    }

    /** The restart itself is no cause here, so each test shows what its witness alone achieves. */
    @Nested
    @Tag("full")
    class WithoutTheTailOfTheAppendOnlyFile extends CrashContract {
        private long savedBytes;

        WithoutTheTailOfTheAppendOnlyFile() {
            super(LocalRedis.builder().config("appendonly", "yes").config("appendfsync", "always"));
        }

        @Override
        void save() throws IOException {
            savedBytes = Files.size(appendOnlyFile());
        }

        @Override
        void crash() throws IOException {
            try (FileChannel file = FileChannel.open(appendOnlyFile(), StandardOpenOption.WRITE)) {
                redis.kill();
                file.truncate(savedBytes);
            }
            redis.restart();
        }

        private Path appendOnlyFile() throws IOException {
            Path folder =
                    Path.of(redis.call("CONFIG", "GET", "dir").lines().toList().get(1));
            try (Stream<Path> files = Files.walk(folder)) {
                return files.filter(file -> file.toString().endsWith(".aof"))
                        .findFirst()
                        .orElseThrow();
            }
        }
    }
}
