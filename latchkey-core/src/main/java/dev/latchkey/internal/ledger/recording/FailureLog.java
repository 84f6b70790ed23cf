package dev.latchkey.internal.ledger.recording;

import dev.latchkey.sql.LedgerStoppedException;
import dev.latchkey.stock.NoSuchSaleException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs the failures of one of a follower's jobs: when a failure begins, when its kind changes, and when it ends. */
final class FailureLog {
    /** Named after the public class, which is what users configure. */
    private static final Logger LOG = LoggerFactory.getLogger("dev.latchkey.sql.SqlLedger");

    private final String subject;

    /** The stopped ledger's state or else the exception's class, while the job fails. */
    private @Nullable Object kind;

    FailureLog(String subject) {
        this.subject = subject;
    }

    void clear() {
        if (kind != null && !kind.equals(NoSuchSaleException.class)) {
            LOG.info("The ledger follows {} again.", subject);
        }
        kind = null;
    }

    void report(RuntimeException e) {
        Object now = e instanceof LedgerStoppedException stopped ? stopped.state() : e.getClass();
        if (now.equals(kind)) {
            return;
        }
        kind = now;
        if (e instanceof LedgerStoppedException) {
            LOG.error("The ledger has stopped. {}", e.getMessage());
        } else if (e instanceof NoSuchSaleException) {
            LOG.info("The ledger has nothing to follow while Redis does not have {}.", subject);
        } else {
            LOG.warn("The ledger cannot follow {}, and keeps trying. {}", subject, e.toString());
        }
    }
}
