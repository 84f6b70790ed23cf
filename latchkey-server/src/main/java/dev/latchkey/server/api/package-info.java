/** The calls under {@code /v1}, and the shapes of their bodies. */
@NullMarked
package dev.latchkey.server.api;

import org.jspecify.annotations.NullMarked;
