package dev.latchkey.server.serve;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.server.http.TimeLimit;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;

/**
 * Lets a request wait for the database only within its time limit, so that a frozen database gets it an answer and frees
 * its thread. The pool restores the timeout when it takes the connection back.
 */
final class TimeLimitedDataSource extends HikariDataSource {
    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(1);

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        Optional<Duration> left = TimeLimit.left();
        if (left.isPresent()) {
            try {
                int millis = (int) Math.max(1, left.get().minus(TIME_TO_ANSWER).toMillis());
                int fromUrl = connection.getNetworkTimeout();
                connection.setNetworkTimeout(Runnable::run, fromUrl > 0 ? Math.min(fromUrl, millis) : millis);
            } catch (SQLException e) {
                connection.close();
                throw e;
            }
        }
        return connection;
    }
}
