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
    class Fence extends FenceContract {
        Fence() {
            super(database());
        }
    }
}
