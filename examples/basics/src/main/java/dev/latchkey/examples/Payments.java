package dev.latchkey.examples;

import java.util.HashSet;
import java.util.Set;

/** Stands in for a payment provider that is given the order's id as the idempotency key of a charge and of its refund. */
class Payments {
    private final Set<String> charged = new HashSet<>();
    private final Set<String> refunded = new HashSet<>();

    /** Does nothing for an order that has ever been charged, even if it was refunded since. Throws if it is declined. */
    synchronized void chargeOnce(String orderId) {
        if (charged.add(orderId)) {
            System.out.println("Charged " + orderId);
        }
    }

    /** Does nothing unless the order {@linkplain #isPaid is paid}. */
    synchronized void refundOnce(String orderId) {
        if (charged.contains(orderId) && refunded.add(orderId)) {
            System.out.println("Refunded " + orderId);
        }
    }

    /** Returns whether the order has been charged, and not refunded. */
    synchronized boolean isPaid(String orderId) {
        return charged.contains(orderId) && !refunded.contains(orderId);
    }
}
