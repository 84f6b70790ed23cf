/** The stock engine: sales that cannot oversell, with no lock on the buying path. */
@NullMarked
package dev.latchkey.stock;

import org.jspecify.annotations.NullMarked;
