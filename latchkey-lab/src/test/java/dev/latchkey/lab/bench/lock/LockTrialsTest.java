package dev.latchkey.lab.bench.lock;

import dev.latchkey.lab.bench.WrongTrial;
import dev.latchkey.lab.bench.lock.LockClient.Mutex;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LockTrialsTest {
    @ParameterizedTest
    @EnumSource(names = {"HOT", "EMPTY"})
    void aLockThatDoesNotExcludeFailsTheBenchmark(LockWorkload workload) {
        LockClient open = new LockClient(name -> new Mutex(() -> {}, () -> {}), () -> {});

        WrongTrial.assertFails(redis -> LockTrials.of(redis.url(), workload, () -> open), "did not exclude");
    }
}
