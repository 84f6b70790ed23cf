package dev.latchkey.examples;

import java.util.HashSet;
import java.util.Set;

/** Stands in for a payment provider. Like a real one, it must take a repeated order id for the same payment. */
final class Payments {
    private final Set<String> charged = new HashSet<>();

    void charge(String orderId) {
        if (charged.add(orderId)) {
            System.out.println("Charged " + orderId);
        }
    }

    void refund(String orderId) {
        if (charged.remove(orderId)) {
            System.out.println("Refunded " + orderId);
        }
    }
}
