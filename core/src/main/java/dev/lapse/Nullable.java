package dev.lapse;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/**
 * Marks a result that is null only if the type of values allows that. Kotlin knows that from the type, and ignores this
 * annotation. Java's null checkers mostly do not look at type arguments, and go by this annotation's name.
 */
@Target(ElementType.METHOD)
@interface Nullable {}
