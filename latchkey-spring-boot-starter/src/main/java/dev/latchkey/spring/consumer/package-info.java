/**
 * Runs the {@code @SaleConsumer} methods, and starts and stops subscriptions with the application. Not API. Start at
 * {@code SaleConsumers}.
 */
@NullMarked
package dev.latchkey.spring.consumer;

import org.jspecify.annotations.NullMarked;
