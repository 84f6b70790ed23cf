package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;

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
        assertThat(DatabaseException.of(new SQLException("Cannot parse " + quoted)))
                .hasMessageContaining("Cannot parse")
                .hasMessageNotContaining("sesame")
                .hasNoCause();
    }

    @Test
    void aCauseIsKeptUnlessOneBeneathItQuotesAPassword() {
        SQLException plain = new SQLException("No connection", new SQLException("Refused"));
        SQLException quoting = new SQLException("No connection", new SQLException("Refused: password=sesame"));

        assertThat(DatabaseException.of(plain)).hasCause(plain);
        assertThat(DatabaseException.of(quoting)).hasNoCause();
    }
}
