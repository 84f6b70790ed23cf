/** The controllers under {@code /v1}, and the shapes of their bodies. Start at {@code OrderController}. */
@NullMarked
package dev.latchkey.server.api;

import org.jspecify.annotations.NullMarked;
