package dev.latchkey.lab.race;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.latchkey.lab.jvm.RpcServer;
import dev.latchkey.lab.race.strategy.Breakpoint;
import dev.latchkey.lab.race.strategy.Clients;
import dev.latchkey.lab.race.strategy.Inventory;
import dev.latchkey.lab.race.strategy.Order;
import dev.latchkey.lab.race.strategy.Product;
import dev.latchkey.lab.race.strategy.Step;
import dev.latchkey.lab.race.strategy.Strategy;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** A shop's process. The race's calls run on its main thread, and each buyer's request on a thread of its own. */
final class ShopServer implements ShopApi {
    static final InetAddress HOST = InetAddress.getLoopbackAddress();
    static final String PATH = "/deduct_stock";

    private record Offer(Scenario scenario, Inventory inventory, Strategy strategy) {}

    private final HttpServer server = HttpServer.create(new InetSocketAddress(HOST, 0), Plan.MOST_BUYERS);
    private @Nullable Clients stock;
    private volatile @Nullable Offer offer;
    private volatile Breakpoint breakpoint = new Breakpoint(null);

    private ShopServer() throws IOException {}

    public static void main(String[] args) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        // A connection closed as idle just when a buyer reuses it would leave that order's outcome unknown.
        System.setProperty("sun.net.httpserver.idleInterval", Long.toString(TimeUnit.DAYS.toSeconds(1)));
        System.setProperty("sun.net.httpserver.maxIdleConnections", Integer.toString(2 * Plan.MOST_BUYERS));
        RpcServer.serve(ShopApi.class, new ShopServer());
    }

    @Override
    public CompletableFuture<Integer> listen(String redisUrl) {
        stock = new Clients(List.of(redisUrl), Scenario.LEASE);
        server.createContext(PATH, this::reply);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
        return CompletableFuture.completedFuture(server.getAddress().getPort());
    }

    @Override
    public void open(Recipe recipe, Scenario scenario, Product product, List<String> lockUrls) {
        Clients own = requireNonNull(stock);
        var inventory = new Inventory(product, own, lockUrls.isEmpty() ? own : new Clients(lockUrls, scenario.lease()));
        offer = new Offer(scenario, inventory, recipe.make(inventory));
    }

    @Override
    public void closeLockClients() {
        offer().inventory().locks().close();
    }

    @Override
    public void restock(int units) {
        offer().strategy().restock(offer().inventory(), units);
    }

    @Override
    public int unitsLeft() {
        return offer().strategy().unitsLeft(offer().inventory());
    }

    @Override
    public void setBreakpoint(Step.Kind step) {
        breakpoint = new Breakpoint(step);
    }

    @Override
    public CompletableFuture<Boolean> breakpointHit() {
        return breakpoint.hit();
    }

    @Override
    public void resume() {
        breakpoint.resume();
    }

    private void reply(HttpExchange exchange) throws IOException {
        int status = HttpURLConnection.HTTP_OK;
        byte[] body;
        try {
            body = JsonMapper.shared().writeValueAsBytes(deduct());
        } catch (RuntimeException | InterruptedException e) {
            status = HttpURLConnection.HTTP_INTERNAL_ERROR;
            body = e.toString().getBytes(UTF_8);
        }
        try (exchange) {
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private List<Step> deduct() throws InterruptedException {
        Order order = new Order(breakpoint);
        try {
            offer().strategy().deduct(order);
        } catch (IllegalMonitorStateException lost) {
            order.note(Step.Kind.RELEASE_THREW);
        } catch (RuntimeException e) {
            if (order.steps().isEmpty() && offer().scenario() == Scenario.FAILOVER) {
                order.note(Step.Kind.DENIED);
            } else if (order.steps().stream().anyMatch(Step::sells)) {
                order.note(Step.Kind.RELEASE_THREW);
            } else {
                throw e;
            }
        }
        return order.steps();
    }

    private Offer offer() {
        return requireNonNull(offer, "The shop has not been opened.");
    }
}
