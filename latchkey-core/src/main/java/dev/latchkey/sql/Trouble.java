package dev.latchkey.sql;

import dev.latchkey.stock.NoSuchSaleException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What keeps a follower from one of its jobs. Each kind of trouble is logged when it begins. */
final class Trouble {
    private static final Logger LOG = LoggerFactory.getLogger(SqlLedger.class);

    private final String subject;
    private @Nullable Object kind;

    Trouble(String subject) {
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
