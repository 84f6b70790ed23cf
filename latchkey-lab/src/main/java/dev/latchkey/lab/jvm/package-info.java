/**
 * Child JVMs that are called through a Java interface. The parent holds a {@link dev.latchkey.lab.jvm.ChildJvm}, and
 * the child's {@code main} calls {@link dev.latchkey.lab.jvm.RpcServer#serve}.
 */
@NullMarked
package dev.latchkey.lab.jvm;

import org.jspecify.annotations.NullMarked;
