package dev.latchkey.sql;

import dev.latchkey.LatchkeyException;
import dev.latchkey.internal.input.Secrets;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The database could not be reached, or failed a statement. The cause is the driver's exception. */
public final class DatabaseException extends LatchkeyException {
    private static final long serialVersionUID = 1L;

    private final SqlFailure failure;

    private DatabaseException(String message, @Nullable SQLException cause, SqlFailure failure) {
        super(message, cause);
        this.failure = failure;
    }

    /** A cause that quotes a password is left out, and so is one with the JDBC URL, which may hold one. */
    static DatabaseException of(SQLException e) {
        SqlFailure failure = SqlFailure.of(e);
        SQLException specific = e instanceof BatchUpdateException && e.getCause() instanceof SQLException row ? row : e;
        String said = String.valueOf(specific.getMessage());
        String safe = Secrets.hide(said.replaceAll("jdbc:.*", "(the JDBC URL)"));
        String advice = failure == SqlFailure.NO_TABLE ? " Create Latchkey's tables with SqlSchema.migrate." : "";
        return new DatabaseException("The database says: " + safe + advice, safe.equals(said) ? e : null, failure);
    }

    SqlFailure failure() {
        return failure;
    }
}
