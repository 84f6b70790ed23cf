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

    /** The request attribute that has the caller's role. */
    public static final String ATTRIBUTE = "dev.latchkey.server.http.Role";

    boolean mayActAs(Role needed) {
        return this == needed || this == ADMIN || needed == ANYONE;
    }
}
