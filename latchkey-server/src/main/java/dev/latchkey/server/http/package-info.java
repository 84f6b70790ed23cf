/** What every call goes through: who may make it, its limits, strict JSON, and errors as problem details. */
@NullMarked
package dev.latchkey.server.http;

import org.jspecify.annotations.NullMarked;
