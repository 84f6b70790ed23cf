package dev.latchkey.examples.shop;

import dev.latchkey.Latchkey;
import dev.latchkey.spring.SaleConsumer;
import dev.latchkey.stock.Order;
import dev.latchkey.stock.OrderState;
import dev.latchkey.stock.Outcome;
import dev.latchkey.stock.Sale;
import dev.latchkey.stock.SaleEvent;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Service;

/** No lock: the engine checks and deducts in one step, and an order that is sent twice counts once. */
@Service
class ByEngine {
    private final Sale sale;
    private final StringRedisTemplate redis;

    ByEngine(Latchkey latchkey, StringRedisTemplate redis, @Value("${shop.sale}") String sale) {
        this.sale = latchkey.sale(sale);
        this.redis = redis;
    }

    Outcome deduct(long id, String order, String buyer) {
        return sale.buy(Order.of(order, buyer, Long.toString(id), 1));
    }

    @SaleConsumer(sale = "${shop.sale}", group = "shipping")
    void ship(SaleEvent.OrderEvent event) {
        // The entry stays once the parcel has gone, so a repeat or a recovery ships nothing twice.
        if (event.to() == OrderState.SOLD) {
            redis.opsForHash().putIfAbsent("shipments", event.order().id(), "due");
        } else if (event.to() == OrderState.REFUNDED) {
            redis.opsForHash().put("shipments", event.order().id(), "refunded");
        }
    }
}
