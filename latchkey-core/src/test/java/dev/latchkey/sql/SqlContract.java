package dev.latchkey.sql;

import org.junit.jupiter.api.Nested;

/** Everything that holds on every database. */
abstract class SqlContract {
    abstract Dialect database();

    @Nested
    class Schema extends SchemaContract {
        Schema() {
            super(database());
        }
    }

    @Nested
    class Recording extends RecordingContract {
        Recording() {
            super(database());
        }
    }

    @Nested
    class Batches extends BatchContract {
        Batches() {
            super(database());
        }
    }

    @Nested
    class Catalogue extends CatalogueContract {
        Catalogue() {
            super(database());
        }
    }

    @Nested
    class Retention extends RetentionContract {
        Retention() {
            super(database());
        }
    }

    @Nested
    class Failure extends FailureContract {
        Failure() {
            super(database());
        }
    }

    @Nested
    class Recovery extends RecoveryContract {
        Recovery() {
            super(database());
        }
    }

    @Nested
    class Merging extends MergingContract {
        Merging() {
            super(database());
        }
    }

    @Nested
    class Repairing extends RepairingContract {
        Repairing() {
            super(database());
        }
    }

    @Nested
    class CatalogueRecovery extends CatalogueRecoveryContract {
        CatalogueRecovery() {
            super(database());
        }
    }

    @Nested
    class TrimmedRecovery extends TrimmedRecoveryContract {
        TrimmedRecovery() {
            super(database());
        }
    }

    @Nested
    class SecondLedger extends SecondLedgerContract {
        SecondLedger() {
            super(database());
        }
    }

    @Nested
    class Interruption extends InterruptionContract {
        Interruption() {
            super(database(), Loss.TAIL);
        }
    }

    @Nested
    class Fence extends FenceContract {
        Fence() {
            super(database());
        }
    }

    @Nested
    class ReadFence extends ReadFenceContract {
        ReadFence() {
            super(database());
        }
    }
}
