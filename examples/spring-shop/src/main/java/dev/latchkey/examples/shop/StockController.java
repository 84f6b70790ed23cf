package dev.latchkey.examples.shop;

import dev.latchkey.Latchkey;
import dev.latchkey.stock.SaleRules;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The operator's side. Stock is not loaded at start-up, which would refill a sale that Redis has lost. */
@RestController
class StockController {
    private final Latchkey latchkey;
    private final StringRedisTemplate redis;
    private final String sale;

    StockController(Latchkey latchkey, StringRedisTemplate redis, @Value("${shop.sale}") String sale) {
        this.latchkey = latchkey;
        this.redis = redis;
        this.sale = sale;
    }

    /** Gives a new product this many units in both stocks, and leaves a known one as it is. */
    @PostMapping("/stock")
    void stock(@RequestParam long product, @RequestParam long units) {
        try {
            latchkey.createSale(sale, SaleRules.none()).load(Map.of(Long.toString(product), units));
        } catch (IllegalArgumentException e) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, e.getMessage(), e);
        }
        redis.opsForValue().setIfAbsent("stock:" + product, Long.toString(units));
    }
}
