package dev.latchkey.server.http;

/** Who a caller is. Each role may do all that those before it may. */
public enum Role {
    /** Has no token. */
    ANYONE,
    /** A storefront, with the order token. */
    SHOP,
    /** An operator, with the admin token. */
    ADMIN
}
