package dev.latchkey.internal.lock.multi;

import dev.latchkey.internal.lease.LeaseDriver;
import dev.latchkey.internal.lease.LeaseHandle;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.MultiLease;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** The leases of a multi-lock, bound so that the loss of one ends the others. */
final class MultiLeaseHandle implements MultiLease {
    private final List<LeaseHandle> members;
    private final AtomicBoolean closed = new AtomicBoolean();

    private MultiLeaseHandle(List<LeaseHandle> members) {
        this.members = members;
    }

    static MultiLease bind(List<LeaseHandle> members) {
        AtomicBoolean first = new AtomicBoolean(true);
        for (LeaseHandle member : members) {
            member.onLost(() -> {
                if (first.getAndSet(false)) {
                    String reason = "lock '" + member.name() + "', taken with it, was lost";
                    members.forEach(other -> other.revoke(reason));
                }
            });
        }
        return new MultiLeaseHandle(members);
    }

    @Override
    public Lease lease(String name) {
        return members.stream()
                .filter(member -> member.name().equals(name))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("Lock '" + name + "' is not one of " + this + "."));
    }

    @Override
    public boolean isValid() {
        return members.stream().allMatch(LeaseHandle::isValid);
    }

    @Override
    public void onLost(Runnable callback) {
        Objects.requireNonNull(callback, "The callback is null.");
        AtomicBoolean first = new AtomicBoolean(true);
        members.forEach(member -> member.onLost(() -> {
            if (first.getAndSet(false)) {
                callback.run();
            }
        }));
    }

    /** Ends every lease before it waits for any release, so that they share round trips and one timeout. */
    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        List<LeaseDriver.Closing> closings =
                members.stream().map(LeaseHandle::startClosing).toList();
        closings.forEach(LeaseDriver.Closing::awaitRelease);
        closings.forEach(LeaseDriver.Closing::throwIfLost);
    }

    @Override
    public String toString() {
        return "the leases on " + members.stream().map(LeaseHandle::name).toList();
    }
}
