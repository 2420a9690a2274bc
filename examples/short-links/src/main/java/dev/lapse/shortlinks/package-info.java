/** A link shortener whose links expire on time. Start with {@link dev.lapse.shortlinks.Links}, which has the cache. */
@NullMarked
package dev.lapse.shortlinks;

import org.jspecify.annotations.NullMarked;
