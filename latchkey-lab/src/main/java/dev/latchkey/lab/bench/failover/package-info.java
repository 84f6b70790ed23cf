/** What each level of safety costs, and how soon locks are granted again after a failover. */
@NullMarked
package dev.latchkey.lab.bench.failover;

import org.jspecify.annotations.NullMarked;
