/**
 * What every call goes through: who may make it, its limits, strict JSON, and errors as problem details. Start at
 * {@code HttpConfiguration}. A request passes {@code QueueingEndpoint}, {@code Backlog}, {@code LimitedHttpProtocol},
 * {@code BufferedExchange}, the filters and {@code AdmissionInterceptor}, in that order, before it reaches a controller.
 * {@code FutureReturnHandler} lets a call wait without a thread.
 */
@NullMarked
package dev.latchkey.server.http;

import org.jspecify.annotations.NullMarked;
