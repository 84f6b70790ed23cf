/** The commands that list, pause, resume, end and purge sales. Start at {@code Stores}. */
@NullMarked
package dev.latchkey.server.sales;

import org.jspecify.annotations.NullMarked;
