/**
 * Reads that load a missing value, refreshes, and the markers of absent keys. It knows nothing of the map and tag
 * views.
 *
 * <p>{@code ReadThrough} and {@code BulkReadThrough} are the calls. On a miss, each asks the {@code LoadRegistry} for
 * the key's {@code Load}. The caller that registered the load runs it with the {@code LoadRunner}, and the others wait
 * for its {@code LoadResult}. Each write or removal takes its key's load out of the segment's {@code LoadTable}, and
 * only a load that is still in the table is stored. The {@code Refresher} runs the same steps on an executor, for a key
 * that has a value. A caller that does not block waits as an {@code AsyncCall}, and a {@code LoadTimeout} can end the
 * wait of both kinds. {@code LoaderReads} makes the same calls with the loader of a {@code LoadingCache}.
 */
@NullMarked
package dev.lapse.engine.load;

import org.jspecify.annotations.NullMarked;
