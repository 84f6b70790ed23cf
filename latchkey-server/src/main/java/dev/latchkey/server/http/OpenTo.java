package dev.latchkey.server.http;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Lets lesser roles make a call. Without it, a call is for {@link Role#ADMIN} alone. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface OpenTo {
    /** Returns the roles that may. An operator's call takes a permit of the first. */
    Role[] value();
}
