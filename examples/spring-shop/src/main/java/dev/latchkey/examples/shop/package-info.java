/** A shop that can run on any number of servers and sells exactly its stock. */
@NullMarked
package dev.latchkey.examples.shop;

import org.jspecify.annotations.NullMarked;
