package dev.latchkey.examples.shop;

import dev.latchkey.lock.LockTimeoutException;
import dev.latchkey.stock.NoSuchSaleException;
import dev.latchkey.stock.Outcome;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves {@code /deduct_stock} three ways. The two that lock share one stock, and the engine has its own. */
@RestController
class ShopController {
    private final ByAnnotation byAnnotation;
    private final ByLease byLease;
    private final ByEngine byEngine;

    ShopController(ByAnnotation byAnnotation, ByLease byLease, ByEngine byEngine) {
        this.byAnnotation = byAnnotation;
        this.byLease = byLease;
        this.byEngine = byEngine;
    }

    @PostMapping(path = "/deduct_stock", params = "by=annotation")
    ResponseEntity<String> byAnnotation(@RequestParam long product) {
        return answer(byAnnotation.deduct(product));
    }

    @PostMapping(path = "/deduct_stock", params = "by=lease")
    ResponseEntity<String> byLease(@RequestParam long product) throws InterruptedException {
        return answer(byLease.deduct(product));
    }

    @PostMapping(path = "/deduct_stock", params = "by=engine")
    ResponseEntity<String> byEngine(
            @RequestParam long product, @RequestParam String order, @RequestParam String buyer) {
        Outcome outcome = byEngine.deduct(product, order, buyer);
        return outcome.accepted()
                ? answer(true)
                : text(HttpStatus.CONFLICT, outcome.status().name());
    }

    private static ResponseEntity<String> answer(boolean sold) {
        return sold ? text(HttpStatus.OK, "SOLD") : text(HttpStatus.CONFLICT, "SOLD_OUT");
    }

    @ExceptionHandler
    ResponseEntity<String> busy(LockTimeoutException e) {
        return text(HttpStatus.SERVICE_UNAVAILABLE, "BUSY");
    }

    @ExceptionHandler
    ResponseEntity<String> notStocked(NoSuchSaleException e) {
        return text(HttpStatus.NOT_FOUND, "There is no sale yet. Put a product on it with POST /stock.");
    }

    @ExceptionHandler
    ResponseEntity<String> badRequest(IllegalArgumentException e) {
        return text(HttpStatus.BAD_REQUEST, String.valueOf(e.getMessage()));
    }

    private static ResponseEntity<String> text(HttpStatus status, String text) {
        return ResponseEntity.status(status).contentType(MediaType.TEXT_PLAIN).body(text + "\n");
    }
}
