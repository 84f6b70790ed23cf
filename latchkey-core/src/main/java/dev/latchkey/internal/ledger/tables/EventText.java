package dev.latchkey.internal.ledger.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.latchkey.stock.SaleEvent;
import dev.latchkey.stock.SaleRules;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import java.util.stream.Collectors;

/** Spells out an event's content. Stored digests depend on this wording, so it must not change. */
public final class EventText {
    private EventText() {}

    static String of(SaleEvent event) {
        if (event instanceof SaleEvent.OrderEvent change) {
            return "order " + quoted(change.order().id()) + " of "
                    + quoted(change.order().buyer()) + " "
                    + change.from().map(from -> from.name() + " to ").orElse("")
                    + change.to().name()
                    + deadline(change).map(time -> " until " + time).orElse("") + ": "
                    + change.order().lines().stream()
                            .map(line -> line.quantity() + " x " + quoted(line.sku()))
                            .collect(Collectors.joining(", "));
        } else if (event instanceof SaleEvent.CancelledEarly cancel) {
            return "order " + quoted(cancel.orderId()) + " cancelled early";
        } else if (event instanceof SaleEvent.Loaded loaded) {
            return "load " + loaded.total() + " x " + quoted(loaded.sku());
        } else if (event instanceof SaleEvent.Adjusted adjusted) {
            return "adjustment " + quoted(adjusted.adjustmentId()) + ": " + adjusted.delta() + " x "
                    + quoted(adjusted.sku());
        } else if (event instanceof SaleEvent.TotalRestored restored) {
            return "restore " + restored.delta() + " x " + quoted(restored.sku());
        } else if (event instanceof SaleEvent.HoldsExtended extended) {
            return "holds extended by " + extended.by().toMillis() + " ms";
        } else if (event instanceof SaleEvent.StatusChanged changed) {
            return "status " + changed.status().name();
        } else if (event instanceof SaleEvent.RulesChanged changed) {
            return "rules" + of(changed.rules());
        }
        return "created" + of(((SaleEvent.Created) event).rules());
    }

    private static String of(SaleRules rules) {
        return (rules.buyerLimit().isPresent() ? " limit " + rules.buyerLimit().getAsLong() : "")
                + rules.opensAt().map(time -> " opens " + time).orElse("")
                + rules.closesAt().map(time -> " closes " + time).orElse("");
    }

    public static Optional<Instant> deadline(SaleEvent.OrderEvent event) {
        if (event instanceof SaleEvent.Reserved reserved) {
            return Optional.of(reserved.expiresAt());
        }
        return event instanceof SaleEvent.Restored restored ? restored.expiresAt() : Optional.empty();
    }

    static String digest(SaleEvent event) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("SHA-256")
                            .digest(of(event).getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JVM has SHA-256.", e);
        }
    }

    private static String quoted(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
