package dev.latchkey.lab.chaos.client;

import dev.latchkey.lab.chaos.check.Operation.Count;
import dev.latchkey.lab.chaos.check.Operation.Kind;
import dev.latchkey.lab.chaos.check.Operation.Result;
import dev.latchkey.lock.FencedValue;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** A lease whose every use is recorded. */
record Holding(Caller caller, String lock, Lease lease) {
    private static final int CHECK_MILLIS = 50;

    /** Records how an attempt to acquire ends, whose call has begun. */
    static Optional<Holding> acquire(Call call, Callable<Optional<Lease>> attempt) {
        AtomicReference<Lease> granted = new AtomicReference<>();
        call.run(() -> {
            Optional<Lease> lease = attempt.call();
            lease.ifPresent(granted::set);
            call.token = lease.map(Lease::token).orElse(0L);
            return lease.isPresent();
        });
        Optional<Holding> holding =
                Optional.ofNullable(granted.get()).map(lease -> new Holding(call.caller, call.subject, lease));
        holding.ifPresent(Holding::validate);
        return holding;
    }

    void validate() {
        call(Kind.VALIDATE).run(lease::isValid);
    }

    /** Keeps checking the lease until the latch opens. */
    void keepUntil(CountDownLatch end) throws InterruptedException {
        while (!end.await(CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
            validate();
        }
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
        call.announce();
        call.run(() -> {
            while (true) {
                try {
                    value.set(presented(), number + " " + lease.token());
                    return true;
                } catch (StaleTokenException e) {
                    // Without fencing, it has only been overtaken on its way.
                    if (caller.fencing()) {
                        throw e;
                    }
                }
            }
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
        Call call = new Call(caller, kind, lock);
        call.token = lease.token();
        return call;
    }

    /** Without fencing, the present time stands in for the token, so whoever comes last is the newest. */
    private Lease presented() {
        return new Unquestioned(caller.fencing() ? lease.token() : TimeUnit.NANOSECONDS.toMicros(System.nanoTime()));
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
