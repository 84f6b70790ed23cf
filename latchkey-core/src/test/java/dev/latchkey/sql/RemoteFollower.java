package dev.latchkey.sql;

import com.zaxxer.hikari.HikariDataSource;
import dev.latchkey.Latchkey;
import dev.latchkey.stock.Subscription;
import java.io.IOException;

/** Follows a sale until it is killed or its input ends. Arguments: Redis's URL, the sale, the JDBC URL. */
public final class RemoteFollower {
    private RemoteFollower() {}

    public static void main(String[] arguments) throws IOException {
        try (Latchkey client = Latchkey.connect(arguments[0]);
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(arguments[2]);
            pool.setMaximumPoolSize(1);
            try (Subscription following = SqlLedger.on(pool).follow(client.sale(arguments[1]))) {
                var unused = System.in.readAllBytes();
            }
        }
    }
}
