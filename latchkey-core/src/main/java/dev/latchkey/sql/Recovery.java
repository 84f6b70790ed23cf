package dev.latchkey.sql;

import java.util.List;

/**
 * What a recovery did, or would do.
 *
 * @param needed false if the sale had lost nothing and was not suspended, in which case it was left as it was
 * @param wasOpen whether the sale was open before the loss, and not paused or ended by an operator
 * @param fromLedger how many orders Redis lacked, or had in a state that gave way to the ledger's
 * @param fromRedis how many orders the ledger lacked, or had in a state that gave way to Redis's
 * @param missingEvents how many events a client is known to have seen that neither side has. Their orders are gone, and
 *     their units will be on sale again, so check the payment records before resuming. Until then, every run reports them
 * @param displaced the orders to refund: all that the sale has in {@code latchkey_displaced_orders}
 */
public record Recovery(
        boolean needed,
        boolean wasOpen,
        long fromLedger,
        long fromRedis,
        long missingEvents,
        List<DisplacedOrder> displaced) {}
