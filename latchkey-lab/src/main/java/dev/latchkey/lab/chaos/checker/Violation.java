package dev.latchkey.lab.chaos.checker;

import java.util.List;

/** A broken rule, the operations that show it, and the time over which it happened. */
public record Violation(Rule rule, String summary, List<Operation> evidence, long fromNanos, long toNanos) {
    /** What a history is checked for. Each comment says when the rule is broken. */
    public enum Rule {
        /** Two leases of one lock were valid at once. */
        ONE_VALID_LEASE,
        /** A reader was valid beside a writer, other than the one that it was downgraded from. */
        NO_READER_BESIDE_WRITER,
        /** More permits were valid at once than the semaphore has. */
        NO_EXTRA_PERMIT,
        /** Two terms were valid at once. */
        ONE_VALID_LEADER,
        /** A name was granted within the minimum hold of an earlier valid lease, less 1% for Redis's clock. */
        MINIMUM_HOLD_LASTS,
        /**
         * A writer's or a leader's token is not above those of all earlier grants, or a reader's is not above those of
         * all earlier writers. A downgrade may have its own writer's.
         */
        TOKENS_RISE,
        /** Two readers or two permits had the same token. */
        TOKENS_DIFFER,
        /** A value accepted a writer's read or write after one with a higher token, a reader's too. */
        NO_STALE_WRITE,
        /** A value accepted a reader's read after a newer writer's read or write. */
        NO_STALE_READ,
        /** A value refused a reader, though there had been no newer writer. */
        NO_READER_SHUT_OUT,
        /** A counter fell, for a writer or a reader, or two writers raised it to the same number. */
        NO_LOST_WRITE,
        /**
         * The units that buyers were told they had, and those refunded without restock, are more than a SKU has. Or
         * two reads with no count between them show that a sale took the counted SKU past the units that exist.
         */
        NO_UNIT_SOLD_TWICE,
        /** An order ended without a change that had been accepted. */
        NO_LOST_ORDER,
        /**
         * The sale stopped without a loss, or twice for one, or went on after its server came back empty or from a
         * snapshot.
         */
        SUSPENDS_ON_LOSS,
        /**
         * A write or an order call took effect, though its caller was told that it had not. Or an order ended with
         * other lines than those of its revision.
         */
        REFUSALS_CHANGE_NOTHING,
        /** An order id was placed twice. */
        NO_DOUBLED_ORDER,
        /** An order ended at a revision below one that had been accepted. */
        NEWEST_REVISION_STANDS,
        /**
         * An answer gave an earlier deadline than the one before, an extension fell short of its length, or a hold was
         * reported expired before its deadline.
         */
        DEADLINES_NEVER_FALL,
        /** An order was sold after a cancel had found it expired. */
        CANCEL_IS_FINAL,
        /**
         * The accepted refunds of an order have more units than it had, or it gave back more than they have, with or
         * without restock.
         */
        UNITS_COME_BACK_ONCE,
        /**
         * The counted SKU's level is not what a count must leave, or is that of a count older than one that had been
         * accepted.
         */
        NEWEST_COUNT_STANDS,
        /** In the end, a buyer owns more than 3 units of the group's SKUs. */
        GROUP_LIMIT_HOLDS,
        /**
         * A SKU was listed as sold out with units available, or the final list or its count differs from the levels.
         */
        SOLD_OUT_AGREES,
        /**
         * Available, held and sold are not the total, one is negative, a unit is available beside a shortfall, a total
         * moved by more than the refunds without restock, or the final levels differ from the orders.
         */
        LEVELS_ADD_UP,
        /**
         * In the end, the ledger's tables and Redis differ in a level, a shortfall, a limit group, or an order's
         * state, buyer, lines, revision or refunded units.
         */
        LEDGER_AGREES,
        /**
         * Within 90 s of a healing, a lock went unused, or a client did not write, order, read-lock, get a permit,
         * lead and run the job, each with its replicas' acknowledgement.
         */
        PROGRESS_RESUMES,
        /**
         * At the end of a round the clients close their leases and stay connected. 5 s later a name that they competed
         * for is still held, or a key of any lock or semaphore has no TTL and is not due to be swept.
         */
        NOTHING_LEFT_BEHIND,
        /**
         * A call threw an exception that the fault of that time should not cause, or one of the operator's checks
         * failed.
         */
        NO_UNEXPECTED_ERROR
    }

    /** Where the rules report what they find. */
    interface Sink {
        void add(Violation violation);

        /** Reports a violation that lasted as long as its evidence. */
        default void add(Rule rule, String summary, List<Operation> evidence) {
            long fromNanos = evidence.stream().mapToLong(Operation::startNanos).reduce(Long.MAX_VALUE, Math::min);
            long toNanos = evidence.stream().mapToLong(Operation::endNanos).reduce(Long.MIN_VALUE, Math::max);
            add(new Violation(rule, summary, evidence, fromNanos, toNanos));
        }
    }

    /** Returns whether any of it happened between these times. */
    public boolean touches(long startNanos, long endNanos) {
        return fromNanos <= endNanos && startNanos <= toNanos;
    }
}
