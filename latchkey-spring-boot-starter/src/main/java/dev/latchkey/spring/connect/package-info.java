/**
 * Works out which Redis the application uses, and how to sign in to it. Not API. Start at {@code RedisLocator}.
 */
@NullMarked
package dev.latchkey.spring.connect;

import org.jspecify.annotations.NullMarked;
