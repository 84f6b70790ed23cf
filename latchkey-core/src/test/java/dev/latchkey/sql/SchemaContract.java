package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.latchkey.testing.Background;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Locale;
import java.util.concurrent.CyclicBarrier;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

abstract class SchemaContract {
    private final Dialect dialect;
    private final TestDatabase database;

    SchemaContract(Dialect dialect) {
        this.dialect = dialect;
        database = new TestDatabase(dialect);
    }

    @AfterEach
    void removeDatabase() throws Exception {
        database.close();
    }

    @Test
    void serversThatStartAtOnceAllMigrate() throws Exception {
        CyclicBarrier start = new CyclicBarrier(6);

        Background.runOnThreads(start.getParties(), () -> {
            start.await();
            SqlSchema.migrate(database.source());
        });

        assertComplete();
    }

    @Test
    void afterFlywayThereIsNothingLeftToDo() throws Exception {
        assertThat(flyway()).isEqualTo(3);
        assertComplete();
        database.execute("DROP TABLE latchkey_fences");

        SqlSchema.migrate(database.source());

        assertThatThrownBy(() -> database.rows("SELECT * FROM latchkey_fences")).isInstanceOf(SQLException.class);
    }

    @Test
    void flywayCanTakeOverLater() throws Exception {
        SqlSchema.migrate(database.source());

        assertThat(flyway()).isEqualTo(3);
        assertComplete();
    }

    @Test
    void aUrlThatTheDriverQuotesKeepsItsPasswordOutOfTheError() {
        PGSimpleDataSource misspelt = new PGSimpleDataSource() {
            private static final long serialVersionUID = 1L;

            @Override
            public Connection getConnection() throws SQLException {
                return DriverManager.getConnection("jdbc:misspelt:shop?password=hunter2");
            }
        };

        assertThatThrownBy(() -> SqlSchema.migrate(misspelt))
                .isInstanceOf(DatabaseException.class)
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }

    private int flyway() {
        return Flyway.configure()
                .dataSource(database.source())
                .locations("classpath:dev/latchkey/sql/" + dialect.name().toLowerCase(Locale.ROOT))
                .table("latchkey_flyway_history")
                .baselineOnMigrate(true)
                .baselineVersion("0")
                .load()
                .migrate()
                .migrationsExecuted;
    }

    private void assertComplete() throws SQLException {
        assertThat(database.rows("SELECT version FROM latchkey_schema ORDER BY version"))
                .containsExactly("1", "2", "3");
        assertThat(database.rows("SELECT * FROM latchkey_displaced_orders")).isEmpty();
        assertThat(database.rows("SELECT * FROM latchkey_fences")).isEmpty();
        assertThat(SqlLedger.on(database.source()).sales()).isEmpty();
    }
}
