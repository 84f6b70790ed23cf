package dev.latchkey.internal.lock.quorum;

import dev.latchkey.internal.lock.LockBatches;
import dev.latchkey.internal.lock.LockKeys;
import dev.latchkey.internal.lock.LockSettings;
import dev.latchkey.internal.lock.interop.KeyLayout;
import dev.latchkey.internal.redis.ScriptRunner;
import dev.latchkey.internal.redis.deployment.IndependentServers;
import dev.latchkey.internal.threads.Scheduler;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** The servers of a quorum as the lock uses them, in the order of their URLs. It never changes. */
record Quorum(List<Member> members) {
    /**
     * One server.
     *
     * @param runner for the calls that are not batched
     * @param trustedFromNanos gives the time from which the restart guard lets it vote
     */
    record Member(ScriptRunner runner, LockBatches batches, LongSupplier trustedFromNanos) {}

    /** Opens two connections to each server, in the background. */
    static Quorum open(IndependentServers servers, LockSettings settings, Scheduler scheduler) {
        KeyLayout layout = settings.layout();
        List<ScriptRunner> main = servers.newRunners(settings.leases().timeout());
        List<ScriptRunner> renewal = servers.newRunners(settings.leases().renewalTimeout());
        return new Quorum(IntStream.range(0, main.size())
                .mapToObj(i -> new Member(
                        main.get(i),
                        new LockBatches(main.get(i), renewal.get(i), scheduler, layout, VoteRequest.calls(layout)),
                        () -> servers.trustedFromNanos(i)))
                .toList());
    }

    int size() {
        return members.size();
    }

    int majority() {
        return size() / 2 + 1;
    }

    Member member(int server) {
        return members.get(server);
    }

    void flush(LockKeys keys) {
        members.forEach(member -> member.batches().flush(keys));
    }
}
