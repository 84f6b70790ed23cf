package dev.latchkey.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import jakarta.persistence.EntityManagerFactory;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;

/** An empty database, or schema, of one test class's own. */
public final class Database implements AutoCloseable {
    public enum Kind {
        H2,
        MYSQL,
        POSTGRESQL
    }

    private final Kind kind;
    private final String name = "test_" + UUID.randomUUID().toString().replace("-", "");
    private final List<HikariDataSource> pools = new ArrayList<>();

    public Database(Kind kind) {
        this.kind = kind;
        onServer("CREATE SCHEMA " + name);
    }

    private URI server() {
        String variable = "LATCHKEY_" + kind + "_URL";
        String url = System.getenv(variable);
        assertThat(url).as("%s, which .ci/with-databases sets", variable).isNotNull();
        return URI.create(url.substring("jdbc:".length()));
    }

    private void onServer(String statement) {
        if (kind != Kind.H2) {
            new JdbcTemplate(new DriverManagerDataSource("jdbc:" + server())).execute(statement);
        }
    }

    public DataSource pool(Consumer<HikariDataSource> settings) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(
                switch (kind) {
                    case H2 -> "jdbc:h2:mem:" + name;
                    case MYSQL -> "jdbc:" + server().toString().replace("/?", "/" + name + "?");
                    case POSTGRESQL -> "jdbc:" + server() + "&currentSchema=" + name;
                });
        pool.setMinimumIdle(1);
        settings.accept(pool);
        pools.add(pool);
        return pool;
    }

    public ConnectionFactory reactive() {
        String login = server().getQuery().replaceFirst("user=(\\w+)&password=(\\w+).*", "$1:$2@");
        String address = "r2dbc:" + server().getScheme() + "://" + login + server().getAuthority();
        return ConnectionFactories.get(address + (kind == Kind.MYSQL ? "/" + name : "/postgres?schema=" + name));
    }

    public static EntityManagerFactory jpa(DataSource pool) {
        var factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(pool);
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setManagedTypes(PersistenceManagedTypes.of(List.of(), List.of()));
        factory.afterPropertiesSet();
        return factory.getObject();
    }

    @Override
    public void close() {
        pools.forEach(HikariDataSource::close);
        onServer("DROP SCHEMA " + name + (kind == Kind.POSTGRESQL ? " CASCADE" : ""));
    }
}
