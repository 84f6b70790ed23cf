package dev.latchkey.lab.race;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.latchkey.lab.race.strategy.Clients;
import dev.latchkey.lab.race.strategy.Order;
import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.Shelf;
import dev.latchkey.lab.race.strategy.Step;
import dev.latchkey.lab.race.strategy.Strategy;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A shop's process. Buyers call {@code /deduct_stock}; the other paths are the race's controls. It reads Redis's URL
 * from its input and prints the loopback port it listens on. {@link Shop} is the other end.
 */
final class ShopServer {
    static final String READY = "Listening on port ";

    private static final ObjectMapper JSON = new ObjectMapper();

    /**
     * Asks a shop to sell this product in this way from now on.
     *
     * @param lockUrls empty if the lock is on the stock's server
     */
    record Opening(Recipe recipe, Scenario scenario, Product product, List<String> lockUrls) {}

    private record Counter(Scenario scenario, Clients clients, Strategy strategy, Shelf shelf) {}

    private final Clients clients;
    private final HttpServer server;
    private volatile @Nullable Counter counter;
    private volatile @Nullable Trap trap;

    private ShopServer(Clients clients) throws IOException {
        this.clients = clients;
        this.server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), Plan.MOST_BUYERS);
    }

    public static void main(String[] args) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        // A connection closed as idle just when a buyer reuses it would leave that order's outcome unknown.
        System.setProperty(
                "sun.net.httpserver.idleInterval",
                Long.toString(Duration.ofDays(1).toSeconds()));
        System.setProperty("sun.net.httpserver.maxIdleConnections", Integer.toString(2 * Plan.MOST_BUYERS));
        String redisUrl = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
        new ShopServer(new Clients(redisUrl)).serve();
    }

    private void serve() {
        route("/deduct_stock", this::deduct);
        route("/open", Opening.class, this::open);
        route("/leave_site", this::leaveSite);
        route("/restock", Integer.class, this::restock);
        route("/units_left", () -> counter().strategy().unitsLeft(counter().shelf()));
        route("/set_trap", Step.Kind.class, this::setTrap);
        route("/await_trap", () -> Objects.requireNonNull(trap).awaitSprung());
        route("/open_trap", () -> Objects.requireNonNull(trap).open());
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
        System.out.println(READY + server.getAddress().getPort());
    }

    private Answer deduct() throws InterruptedException {
        Order order = new Order(step -> Optional.ofNullable(trap).flatMap(set -> set.stallAfter(step)));
        try {
            counter().strategy().deduct(order);
        } catch (IllegalMonitorStateException lost) {
            order.releaseThrew();
        } catch (RuntimeException e) {
            if (order.steps().isEmpty() && counter().scenario() == Scenario.FAILOVER) {
                order.denied();
            } else if (Answer.of(order.steps()).outcome() == Answer.Outcome.SOLD) {
                order.releaseThrew();
            } else {
                throw e;
            }
        }
        return Answer.of(order.steps());
    }

    private boolean open(Opening opening) {
        Clients chosen = opening.lockUrls().isEmpty()
                ? clients
                : clients.lockingAt(opening.lockUrls(), opening.scenario().lease());
        counter = new Counter(
                opening.scenario(),
                chosen,
                opening.recipe().make(chosen, opening.product()),
                new Shelf(chosen, opening.product()));
        return true;
    }

    private boolean leaveSite() {
        counter().clients().close();
        return true;
    }

    private boolean restock(int units) {
        counter().strategy().restock(counter().shelf(), units);
        return true;
    }

    private boolean setTrap(Step.Kind kind) {
        trap = new Trap(kind);
        return true;
    }

    private Counter counter() {
        return Objects.requireNonNull(counter, "The shop has not been opened.");
    }

    private void route(String path, Callable<Object> action) {
        server.createContext(path, exchange -> reply(exchange, action));
    }

    private <T> void route(String path, Class<T> type, Function<T, Object> action) {
        server.createContext(
                path,
                exchange -> reply(
                        exchange,
                        () -> action.apply(
                                JSON.readValue(exchange.getRequestBody().readAllBytes(), type))));
    }

    private static void reply(HttpExchange exchange, Callable<Object> action) throws IOException {
        int status = HttpURLConnection.HTTP_OK;
        Object result;
        try {
            result = action.call();
        } catch (Exception e) {
            status = HttpURLConnection.HTTP_INTERNAL_ERROR;
            result = e.toString();
        }
        try (exchange) {
            byte[] body = JSON.writeValueAsBytes(result);
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
