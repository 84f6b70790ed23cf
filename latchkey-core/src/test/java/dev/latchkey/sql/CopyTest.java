package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** What is special to PostgreSQL's {@code COPY}, which writes large batches. */
@Tag("full")
class CopyTest extends SqlFixture {
    CopyTest() {
        super(Dialect.POSTGRESQL);
    }

    @BeforeEach
    void leaveALargeBatch() {
        ledger.catchUp(sale);
        sellSocks("s", 100);
    }

    @Test
    void aUsersRuleAndTriggerSeeEveryRow() throws Exception {
        database.execute("CREATE TABLE seen (what TEXT)");
        database.execute("CREATE RULE note AS ON INSERT TO latchkey_orders DO ALSO INSERT INTO seen VALUES ('order')");
        database.execute("CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS"
                + " $$ BEGIN INSERT INTO seen VALUES (left(current_query(), 6)); RETURN NEW; END $$");
        database.execute(
                "CREATE TRIGGER note BEFORE INSERT ON latchkey_order_lines FOR EACH ROW EXECUTE FUNCTION note()");

        ledger.catchUp(sale);

        assertThat(database.rows("SELECT what, COUNT(*) FROM seen GROUP BY what"))
                .containsExactlyInAnyOrder("order|100", "INSERT|100");
        assertAllRecorded();
    }

    @Test
    void aTableWithRowSecurityTakesTheBatch() throws Exception {
        database.execute("ALTER TABLE latchkey_orders ENABLE ROW LEVEL SECURITY");
        database.execute("CREATE POLICY anyone ON latchkey_orders USING (TRUE)");
        String schema = database.rows("SELECT current_schema()").get(0);
        database.execute("GRANT USAGE ON SCHEMA " + schema + " TO pg_monitor");
        database.execute("GRANT ALL ON ALL TABLES IN SCHEMA " + schema + " TO pg_monitor");
        HikariDataSource unprivileged = pool(database.url());
        unprivileged.setConnectionInitSql("SET ROLE pg_monitor");

        SqlLedger.on(unprivileged).catchUp(sale);

        assertAllRecorded();
    }

    @Test
    void aSessionEndedInMidCopyRefusesNothing() throws Exception {
        Connection blocker = holdTheLastOrdersKey();
        closeLater(SqlLedger.on(pool(database.url())).follow(sale));

        database.endSession(awaitBlockedCopy());
        blocker.rollback();

        awaitCaughtUp();
        assertAllRecorded();
    }

    /** The copy's reply comes just after the driver has given up on it, where the rollback's is expected. */
    @Test
    void aConnectionThatTimedOutInMidCopyIsNotUsedAgain() throws Exception {
        Connection blocker = holdTheLastOrdersKey();
        HikariDataSource single = pool(database.url() + "&socketTimeout=2");
        single.setMaximumPoolSize(1);
        SqlLedger impatient = SqlLedger.on(before("rollback", blocker::rollback, DataSource.class, single));

        assertThatThrownBy(() -> impatient.catchUp(sale)).isInstanceOf(DatabaseException.class);
        impatient.catchUp(sale);

        assertAllRecorded();
    }

    @Test
    void aPoolThatRefusesToUnwrapTakesTheBatch() throws Exception {
        Executable refuse = () -> {
            throw new SQLFeatureNotSupportedException();
        };

        SqlLedger.on(before("unwrap", refuse, DataSource.class, database.source()))
                .catchUp(sale);

        assertAllRecorded();
    }

    /** Wraps a pool and its connections, and runs the action before each call of a method. */
    private static <T> T before(String methodName, Executable action, Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(
                CopyTest.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getName().equals(methodName)) {
                        action.execute();
                    }
                    try {
                        Object result = method.invoke(real, arguments);
                        return method.getName().equals("getConnection")
                                ? before(methodName, action, Connection.class, (Connection) result)
                                : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private Connection holdTheLastOrdersKey() throws SQLException {
        Connection blocker = closeLater(database.begin());
        TestDatabase.execute(
                blocker,
                "INSERT INTO latchkey_orders (sale_id, order_id, seq, state, created_at, updated_at)"
                        + " VALUES (1, 's99', 0, 'SOLD', now(), now())");
        return blocker;
    }

    private String awaitBlockedCopy() throws SQLException {
        String query = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'COPY %'";
        eventually(() -> assertThat(database.rows(query)).isNotEmpty());
        return database.rows(query).get(0);
    }
}
