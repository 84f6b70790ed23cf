package dev.latchkey.sql;

import java.sql.SQLException;
import java.util.regex.Pattern;

/** What a driver's exception means for the work that met it. */
enum SqlFailure {
    /** A constraint or a trigger rejects these values, and would again. */
    REFUSAL,
    /** A deadlock, a serialization failure, or a wait for a lock that timed out. */
    CONFLICT,
    NO_TABLE,
    /** Outages, missing rights, a full disk, and whatever is unknown. None of them is the values' fault. */
    OTHER;

    /** The SQLSTATE classes of bad data and of broken constraints, and what a trigger raises by default. */
    private static final Pattern REFUSALS = Pattern.compile("22...|23...|P0001|45000");

    private static final Pattern CONFLICTS = Pattern.compile("40...|55P03|HYT00|90131");
    private static final Pattern NO_TABLES = Pattern.compile("42P01|42S0[234]");

    /** MySQL reports it under the catch-all state. */
    private static final int MYSQL_CHECK_VIOLATED = 3819;

    static SqlFailure of(SQLException e) {
        String state = String.valueOf(e.getSQLState());
        if (REFUSALS.matcher(state).matches() || (state.equals("HY000") && e.getErrorCode() == MYSQL_CHECK_VIOLATED)) {
            return REFUSAL;
        } else if (CONFLICTS.matcher(state).matches()) {
            return CONFLICT;
        }
        return NO_TABLES.matcher(state).matches() ? NO_TABLE : OTHER;
    }
}
