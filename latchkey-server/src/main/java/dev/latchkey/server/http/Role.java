package dev.latchkey.server.http;

/** Who a caller is. */
public enum Role {
    /** Has no token. */
    ANYONE,
    /** A reader of events and orders, with the read token. It may not order, and a storefront may not list buyers. */
    READER,
    /** A storefront, with the order token. */
    SHOP,
    /** An operator, with the admin token, who may do everything. */
    ADMIN;

    boolean mayActAs(Role needed) {
        return this == needed || this == ADMIN || needed == ANYONE;
    }
}
