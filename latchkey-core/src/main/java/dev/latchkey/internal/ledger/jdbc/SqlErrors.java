package dev.latchkey.internal.ledger.jdbc;

import dev.latchkey.Secrets;
import dev.latchkey.sql.DatabaseException;
import dev.latchkey.sql.DatabaseException.Kind;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.regex.Pattern;

/** Turns a driver's exception into a {@link DatabaseException} that has its kind and no password. */
public final class SqlErrors {
    /** The SQLSTATE classes of bad data and of broken constraints, and what a trigger raises by default. */
    private static final Pattern REFUSALS = Pattern.compile("22...|23...|P0001|45000");

    private static final Pattern CONFLICTS = Pattern.compile("40...|55P03|HYT00|9013[15]");
    private static final Pattern NO_TABLES = Pattern.compile("42P01|42703|42S0[234]|42S22");

    /** MySQL reports it under the catch-all state. */
    private static final int MYSQL_CHECK_VIOLATED = 3819;

    private SqlErrors() {}

    /** The cause is left out if its stack trace quotes a password, or the JDBC URL, which may hold one. */
    public static DatabaseException translate(SQLException e) {
        Kind kind = kindOf(e);
        SQLException specific = e instanceof BatchUpdateException && e.getCause() instanceof SQLException row ? row : e;
        StringWriter trace = new StringWriter();
        e.printStackTrace(new PrintWriter(trace));
        boolean isSafe = withoutSecrets(trace.toString()).contentEquals(trace.getBuffer());
        String advice = kind == Kind.NO_TABLE ? " Create or update Latchkey's tables with SqlSchema.migrate." : "";
        return new DatabaseException(kind, withoutSecrets(describe(specific)) + advice, isSafe ? e : null);
    }

    /** A pool that has no connection to give speaks of its own counters. What the driver said is in the cause, if anywhere. */
    private static String describe(SQLException e) {
        if (e instanceof SQLTransientConnectionException) {
            return "The database cannot be reached, or is too busy to answer."
                    + (e.getCause() instanceof SQLException driver ? " " + driver.getMessage() : "");
        }
        return "The database says: " + e.getMessage();
    }

    static Kind kindOf(SQLException e) {
        String state = String.valueOf(e.getSQLState());
        if (REFUSALS.matcher(state).matches() || (state.equals("HY000") && e.getErrorCode() == MYSQL_CHECK_VIOLATED)) {
            return Kind.REFUSAL;
        } else if (CONFLICTS.matcher(state).matches()) {
            return Kind.CONFLICT;
        }
        return NO_TABLES.matcher(state).matches() ? Kind.NO_TABLE : Kind.OTHER;
    }

    private static String withoutSecrets(String text) {
        return Secrets.hide(text.replaceAll("jdbc:.*", "(the JDBC URL)"));
    }
}
