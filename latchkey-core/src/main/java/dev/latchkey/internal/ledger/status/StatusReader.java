package dev.latchkey.internal.ledger.status;

import dev.latchkey.internal.ledger.recording.PendingEvents;
import dev.latchkey.internal.ledger.tables.Position;
import dev.latchkey.internal.ledger.tables.RefusedEvents;
import dev.latchkey.internal.ledger.tables.SalesTable;
import dev.latchkey.internal.stock.RedisSale;
import dev.latchkey.internal.stock.recovery.LedgerReports;
import dev.latchkey.sql.LedgerStatus;
import dev.latchkey.sql.LedgerStoppedException;
import dev.latchkey.stock.NoSuchSaleException;
import java.time.Duration;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Works out a sale's {@link LedgerStatus} from the database and Redis, so that every server gets the same answer. */
public record StatusReader(DataSource database, String group) {
    /** A ledger that leaves an event waiting for this long, and applies none meanwhile, is stalled. */
    private static final Duration STALL = Duration.ofMinutes(1);

    public LedgerStatus read(RedisSale sale) {
        try {
            LedgerReports reports = sale.ledgerReports(group);
            PendingEvents pending = PendingEvents.peek(database, sale, reports);
            long lag = Math.max(
                    0, sale.overview().info().events() - pending.position().applied());
            Optional<String> stall = pending.events().isEmpty() ? Optional.empty() : stall(reports, pending);
            LedgerStatus.State state = stall.isPresent() ? LedgerStatus.State.STALLED : LedgerStatus.State.OK;
            return status(state, stall.orElse(null), pending.position(), lag);
        } catch (LedgerStoppedException e) {
            return status(e.state(), e.getMessage(), SalesTable.position(database, sale.name()), 0);
        } catch (NoSuchSaleException e) {
            Position position = SalesTable.position(database, sale.name());
            if (!position.ended() && sale.purgedAt().filter(position::precedes).isEmpty()) {
                throw e;
            }
            return status(LedgerStatus.State.PURGED, null, position, 0);
        }
    }

    private static Optional<String> stall(LedgerReports reports, PendingEvents pending) {
        LedgerReports.Progress progress = reports.progress(pending.position().revision());
        Duration waited = Duration.between(pending.events().get(0).time(), progress.now());
        boolean neglected = waited.compareTo(STALL) > 0 && progress.idle().compareTo(STALL) > 0;
        return progress.failure()
                .map(failure -> "The ledger's last attempt to record the next events failed. " + failure)
                .or(() -> Optional.of("The ledger has had events waiting for over a minute, and has recorded none."
                                + " Check that a follower is running, and that none is stuck in a transaction.")
                        .filter(unused -> neglected));
    }

    private LedgerStatus status(LedgerStatus.State state, @Nullable String reason, Position position, long lag) {
        return new LedgerStatus(
                state,
                Optional.ofNullable(reason),
                position.atStart() ? Optional.empty() : Optional.of(position.lastEventId()),
                position.applied(),
                lag,
                RefusedEvents.count(database, position.saleId()));
    }
}
