package dev.latchkey.lab.bench.http;

import static org.springframework.http.MediaType.APPLICATION_JSON_VALUE;

import dev.latchkey.lab.redisson.RedissonSetup;
import dev.latchkey.server.api.Requests.NewOrder;
import dev.latchkey.server.http.OpenTo;
import dev.latchkey.server.http.Problem;
import dev.latchkey.server.http.Role;
import dev.latchkey.server.serve.ServeCommand;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.LongCodec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import picocli.CommandLine;

/** Two more ways to take an order, inside {@code latchkey serve}, so that all three share its web stack and its JIT. */
@RestController
@RequestMapping(consumes = APPLICATION_JSON_VALUE, produces = APPLICATION_JSON_VALUE)
public final class PeerController implements AutoCloseable {
    private static final Outcome SOLD =
            new Outcome(Outcome.Status.ACCEPTED, Optional.of(OrderState.SOLD), Optional.empty(), false);

    private final RedissonClient redisson;

    PeerController(@Value("${latchkey.url}") String redisUrl) {
        redisson = Redisson.create(RedissonSetup.tuned(redisUrl));
    }

    /** Runs {@code latchkey serve} with these calls added. */
    public static void main(String[] flags) {
        System.exit(new CommandLine(new ServeCommand(List.of(PeerController.class))).execute(flags));
    }

    /** It returns a future so that the service runs it as it does an order, with no thread to stand in for it. */
    @OpenTo(Role.SHOP)
    @PutMapping("/constant/sales/{sale}/orders/{id}")
    CompletableFuture<Outcome> constant(
            @PathVariable("sale") String sale, @PathVariable("id") String id, @RequestBody NewOrder order) {
        return CompletableFuture.completedFuture(SOLD);
    }

    @OpenTo(Role.SHOP)
    @PutMapping("/redisson/sales/{sale}/orders/{id}")
    Outcome locked(@PathVariable("sale") String sale, @PathVariable("id") String id, @RequestBody NewOrder order) {
        RBucket<Long> stock = redisson.getBucket(sale, LongCodec.INSTANCE);
        Lock lock = redisson.getLock("lock:" + sale);
        lock.lock();
        try {
            long left = stock.get() - order.lines().get(0).quantity();
            if (left < 0) {
                throw Problem.Code.SOLD_OUT.because("Sold out.").raise();
            }
            stock.set(left);
            return SOLD;
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        redisson.shutdown();
    }
}
