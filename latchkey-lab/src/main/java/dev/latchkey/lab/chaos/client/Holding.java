package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.lock.DistributedLock;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** A lease whose every use is recorded. */
record Holding(Assignment assignment, String lock, Lease lease) {
    static Optional<Holding> acquire(Assignment assignment, String name, DistributedLock lock, Duration wait) {
        AtomicReference<Lease> granted = new AtomicReference<>();
        Call call = new Call(assignment.name(), Kind.ACQUIRE, name);
        call.run(() -> {
            Optional<Lease> lease = lock.tryAcquire(wait);
            lease.ifPresent(granted::set);
            call.token = lease.map(Lease::token).orElse(0L);
            return lease.isPresent();
        });
        Optional<Holding> holding =
                Optional.ofNullable(granted.get()).map(lease -> new Holding(assignment, name, lease));
        holding.ifPresent(Holding::validate);
        return holding;
    }

    void validate() {
        call(Kind.VALIDATE).run(lease::isValid);
    }

    Optional<Count> read(FencedValue value) {
        Call call = call(Kind.READ);
        Result result = call.run(() -> {
            call.count = value.get(presented())
                    .map(text -> text.split(" ", 2))
                    .map(words -> new Count(Long.parseLong(words[0]), Long.parseLong(words[1])))
                    .orElse(Count.NONE);
            return true;
        });
        return result == Result.OK ? Optional.ofNullable(call.count) : Optional.empty();
    }

    void write(FencedValue value, long number) {
        Call call = call(Kind.WRITE);
        call.count = new Count(number, lease.token());
        call.runWrite(() -> {
            value.set(presented(), number + " " + lease.token());
            return true;
        });
    }

    void release() {
        validate();
        call(Kind.RELEASE).run(() -> {
            lease.close();
            return true;
        });
    }

    private Call call(Kind kind) {
        Call call = new Call(assignment.name(), kind, lock);
        call.token = lease.token();
        return call;
    }

    /** Without fencing, the present time stands in for the token, so whoever comes last is the newest. */
    private Lease presented() {
        return new Unquestioned(
                assignment.fencing() ? lease.token() : TimeUnit.NANOSECONDS.toMicros(System.nanoTime()));
    }

    /**
     * A fenced value does not send what an invalid lease asks for. This one always looks valid, like that of a holder
     * that stalls just after the check, so it is Redis that has to refuse it.
     */
    private record Unquestioned(long token) implements Lease {
        @Override
        public boolean isValid() {
            return true;
        }

        @Override
        public void onLost(Runnable callback) {}

        @Override
        public void close() {}
    }
}
