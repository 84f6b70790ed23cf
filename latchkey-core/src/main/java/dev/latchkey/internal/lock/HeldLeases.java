package dev.latchkey.internal.lock;

import dev.latchkey.lock.Lease;
import dev.latchkey.lock.MultiLease;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** The leases of a multi-lock, bound so that the loss of one ends the others. */
final class HeldLeases implements MultiLease {
    private final List<HeldLease> members;
    private final AtomicBoolean closed = new AtomicBoolean();

    private HeldLeases(List<HeldLease> members) {
        this.members = members;
    }

    static MultiLease bind(List<HeldLease> members) {
        AtomicBoolean first = new AtomicBoolean(true);
        for (HeldLease member : members) {
            member.onLost(() -> {
                if (first.getAndSet(false)) {
                    String reason = "lock '" + member.driver().name + "', taken with it, was lost";
                    members.forEach(other -> other.driver().revoke(other.hold(), reason));
                }
            });
        }
        return new HeldLeases(members);
    }

    @Override
    public Lease lease(String name) {
        return members.stream()
                .filter(member -> member.driver().name.equals(name))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("Lock '" + name + "' is not one of " + this + "."));
    }

    @Override
    public boolean isValid() {
        return members.stream().allMatch(HeldLease::isValid);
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
        List<LockDriver.Closing> closings = members.stream()
                .map(member -> member.driver().startClosing(member.hold()))
                .toList();
        closings.forEach(LockDriver.Closing::awaitRelease);
        closings.forEach(LockDriver.Closing::throwIfLost);
    }

    @Override
    public String toString() {
        return "the leases on "
                + members.stream().map(member -> member.driver().name).toList();
    }
}
