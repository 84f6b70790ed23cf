package dev.latchkey.sql;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseExceptionTest {
    @ParameterizedTest
    @ValueSource(strings = {"jdbc:mysql://db/shop?key=sesame", "postgres://shop:sesame@db/shop", "PASSWORD=sesame"})
    void aPasswordThatTheDriverQuotesIsLeftOut(String quoted) {
        assertThat(DatabaseException.of(new SQLException("Cannot parse " + quoted)))
                .hasMessageContaining("Cannot parse")
                .hasMessageNotContaining("sesame")
                .hasNoCause();
    }
}
