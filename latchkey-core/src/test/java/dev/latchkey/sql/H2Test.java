package dev.latchkey.sql;

import org.junit.jupiter.api.Nested;

/** The further interruptions differ only in what happens in Redis, so one database is enough for them. */
class H2Test extends SqlContract {
    @Override
    Dialect database() {
        return Dialect.H2;
    }

    @Nested
    class InterruptionWithoutEvents extends InterruptionContract {
        InterruptionWithoutEvents() {
            super(database(), Loss.TAIL_AND_THEN_ITS_EVENTS);
        }
    }

    @Nested
    class InterruptionWithoutOrders extends InterruptionContract {
        InterruptionWithoutOrders() {
            super(database(), Loss.TAIL_AND_THEN_ITS_ORDERS);
        }
    }

    @Nested
    class InterruptionAndAFurtherLoss extends InterruptionContract {
        InterruptionAndAFurtherLoss() {
            super(database(), Loss.TAIL_AND_A_KEY_BEFORE_THE_RERUN);
        }
    }

    @Nested
    class InterruptionWithoutTheSale extends InterruptionContract {
        InterruptionWithoutTheSale() {
            super(database(), Loss.WHOLE);
        }
    }
}
