package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.internal.ledger.jdbc.Sql;
import dev.latchkey.lock.DetachedLease;
import dev.latchkey.lock.Lease;
import dev.latchkey.lock.StaleTokenException;
import dev.latchkey.testing.Background;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

abstract class FenceContract extends SqlFixture {
    private final Lease older;
    private final Lease newer;

    FenceContract(Dialect dialect) {
        super(dialect);
        older = pastLease();
        newer = pastLease();
    }

    private Lease pastLease() {
        try (Lease lease = client.lock(name).tryAcquire().orElseThrow()) {
            return lease;
        }
    }

    private void commitWith(String resource, Lease lease) throws SQLException {
        try (Connection connection = database.begin()) {
            SqlFence.check(connection, resource, lease);
            connection.commit();
        }
    }

    @Test
    void aTokenPassesUntilANewerOneHasBeenSeen() throws Exception {
        commitWith("r", older);
        commitWith("r", older);
        commitWith("r", newer);

        assertThatThrownBy(() -> commitWith("r", older))
                .isInstanceOf(StaleTokenException.class)
                .hasMessageContaining("'r'");
    }

    @Test
    void theManualsStatementForOtherLanguagesIsTheSameFence() throws Exception {
        Matcher block = Pattern.compile("(?is)```sql\n-- " + dialect + "\n(.*?)```")
                .matcher(Files.readString(Path.of("../docs/http-locks.md")));
        assertThat(block.find()).as("the manual has one").isEqualTo(dialect != Dialect.H2);
        if (dialect == Dialect.H2) {
            return;
        }
        DetachedLease.Grant newest =
                client.detachedLease(name, name).tryAcquire(PATIENCE).orElseThrow();
        String statement = block.group(1);

        commitWith(statement, older.token());
        commitWith(statement, older.token());
        commitWith("r", newer);
        assertThatThrownBy(() -> commitWith(statement, older.token()))
                .isInstanceOfSatisfying(
                        SQLException.class,
                        refusal -> assertThat(List.of(refusal.getSQLState(), "" + refusal.getErrorCode()))
                                .containsAnyOf("23502", "1048"));
        commitWith(statement, newest.token());
        assertThatThrownBy(() -> commitWith("r", newer)).isInstanceOf(StaleTokenException.class);
    }

    private void commitWith(String statement, long token) throws SQLException {
        try (Connection connection = database.begin();
                PreparedStatement fence = connection.prepareStatement(statement)) {
            if (dialect == Dialect.MYSQL) {
                TestDatabase.execute(connection, "SET sql_mode = ''"); // It must fail in the lax mode too.
            }
            fence.setString(1, "r");
            fence.setLong(2, token);
            fence.execute();
            connection.commit();
        }
    }

    @Test
    void resourcesThatDifferInAnyWayHaveTheirOwnTokens() throws Exception {
        commitWith("r", newer);
        for (String other : List.of("R", "r ", "r\0", "\0".repeat(256))) {
            commitWith(other, older);
        }

        assertThat(database.rows("SELECT token FROM latchkey_fences")).hasSize(5);
    }

    @Test
    void aRefusalLeavesTheTransactionUsableAndTheTokenAsItWas() throws Exception {
        commitWith("r", newer);
        try (Connection connection = database.begin()) {
            assertThatThrownBy(() -> SqlFence.check(connection, "r", older)).isInstanceOf(StaleTokenException.class);
            SqlFence.check(connection, "s", older);
            connection.commit();
        }

        assertThat(database.rows("SELECT token FROM latchkey_fences ORDER BY resource"))
                .containsExactly("" + newer.token(), "" + older.token());
    }

    @Test
    void anEarlierReadInTheTransactionDoesNotHideANewerToken() throws Exception {
        commitWith("r", older);
        try (Connection connection = database.begin()) {
            TestDatabase.execute(connection, "SELECT * FROM latchkey_fences");
            commitWith("r", newer);

            assertThatThrownBy(() -> SqlFence.check(connection, "r", older)).isInstanceOf(StaleTokenException.class);
        }
    }

    @Test
    void ofTwoFirstUsesAnOlderSecondWaitsAndIsRefused() throws Exception {
        assertThat(secondOfTwoFirstUses(newer, older).failure()).isInstanceOf(StaleTokenException.class);
    }

    @Test
    void ofTwoFirstUsesANewerSecondWaitsAndPasses() throws Exception {
        secondOfTwoFirstUses(older, newer).result();

        assertThat(database.rows("SELECT token FROM latchkey_fences")).containsExactly("" + newer.token());
    }

    private Background<Void> secondOfTwoFirstUses(Lease first, Lease second) throws SQLException {
        try (Connection connection = database.begin()) {
            SqlFence.check(connection, "r", first);
            Background<Void> waiting = Background.run(() -> commitWith("r", second));
            database.awaitBlockedOn("latchkey_fences");
            connection.commit();
            return waiting;
        }
    }

    @Test
    void holdersWhoseLockIsTakenFromThemLoseNoUpdate() throws Exception {
        database.execute("CREATE TABLE counter (n INT)");
        database.execute("INSERT INTO counter VALUES (0)");
        AtomicInteger committed = new AtomicInteger();

        Background.runOnThreads(4, () -> {
            for (int i = 0; i < 25; i++) {
                Lease lease = client.lock(name).acquire(PATIENCE);
                lease.close();
                try (Connection connection = database.begin()) {
                    SqlFence.check(connection, "counter", lease);
                    Sql sql = new Sql(connection);
                    sql.update("UPDATE counter SET n = ?", sql.number("SELECT n FROM counter") + 1);
                    connection.commit();
                    committed.incrementAndGet();
                } catch (StaleTokenException overtaken) {
                    assertThat(overtaken).hasMessageContaining("" + lease.token());
                }
            }
        });

        assertThat(committed).hasPositiveValue();
        assertThat(database.rows("SELECT n FROM counter")).containsExactly(committed.toString());
    }

    @Test
    void autoCommitAndBadNamesAreRefused() throws Exception {
        try (Connection connection = database.source().getConnection()) {
            assertThatThrownBy(() -> SqlFence.check(connection, "r", older))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("auto-commit");
        }
        assertThatThrownBy(() -> commitWith("", older)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> commitWith("r".repeat(257), older)).isInstanceOf(IllegalArgumentException.class);
    }
}
