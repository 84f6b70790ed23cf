/** The distributed lock, its leases, and a Redis value that refuses stale holders. */
@NullMarked
package dev.latchkey.lock;

import org.jspecify.annotations.NullMarked;
