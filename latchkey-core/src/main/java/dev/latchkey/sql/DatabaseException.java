package dev.latchkey.sql;

import dev.latchkey.LatchkeyException;
import dev.latchkey.Secrets;
import java.io.PrintWriter;
import java.io.StringWriter;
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

    /** The cause is left out if its stack trace quotes a password, or the JDBC URL, which may hold one. */
    static DatabaseException of(SQLException e) {
        SqlFailure failure = SqlFailure.of(e);
        SQLException specific = e instanceof BatchUpdateException && e.getCause() instanceof SQLException row ? row : e;
        StringWriter trace = new StringWriter();
        e.printStackTrace(new PrintWriter(trace));
        boolean isSafe = withoutSecrets(trace.toString()).contentEquals(trace.getBuffer());
        String said = withoutSecrets(String.valueOf(specific.getMessage()));
        String advice = failure == SqlFailure.NO_TABLE ? " Create Latchkey's tables with SqlSchema.migrate." : "";
        return new DatabaseException("The database says: " + said + advice, isSafe ? e : null, failure);
    }

    private static String withoutSecrets(String text) {
        return Secrets.hide(text.replaceAll("jdbc:.*", "(the JDBC URL)"));
    }

    SqlFailure failure() {
        return failure;
    }
}
