/**
 * What every layer of the engine uses: time and deadlines, the builder's settings, statistics and the log. It depends
 * on no other package of the engine.
 */
@NullMarked
package dev.lapse.engine.base;

import org.jspecify.annotations.NullMarked;
