package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.latchkey.internal.ledger.jdbc.SqlErrors;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseExceptionTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:mysql://db/shop?key=sesame",
                "postgres://shop:sesame@db/shop",
                "PASSWORD=sesame",
                "password='open sesame'"
            })
    void aPasswordThatTheDriverQuotesIsLeftOut(String quoted) {
        assertThat(SqlErrors.translate(new SQLException("Cannot parse " + quoted)))
                .hasMessageContaining("Cannot parse")
                .hasMessageNotContaining("sesame")
                .hasNoCause();
    }

    @Test
    void aCauseIsKeptUnlessOneBeneathItQuotesAPassword() {
        SQLException plain = new SQLException("No connection", new SQLException("Refused"));
        SQLException quoting = new SQLException("No connection", new SQLException("Refused: password=sesame"));

        assertThat(SqlErrors.translate(plain)).hasCause(plain);
        assertThat(SqlErrors.translate(quoting)).hasNoCause();
    }
}
