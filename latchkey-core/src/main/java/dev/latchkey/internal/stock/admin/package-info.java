/**
 * An operator's calls: creating, pausing and purging a sale ({@code SaleControls}), loading it ({@code Loader}), checking
 * its levels ({@code Reconciler}), and listing all sales ({@code SaleDirectory}, {@code SaleNames}).
 */
@NullMarked
package dev.latchkey.internal.stock.admin;

import org.jspecify.annotations.NullMarked;
