/**
 * Reads that load a missing value, and refreshes. It knows nothing of the map and tag views.
 *
 * <p>A {@code get} whose loader blocks and has no {@code loadTimeout} begins as a {@code LoneLoad}. That calls the
 * loader and stores the value with none of the objects below, and creates them only if another caller joins or a plain
 * insert will not do.
 *
 * <p>Any other miss goes this way:
 *
 * <pre>
 * ReadThrough.tryLoad     begins a LoadRequest; AsyncRead, BulkRounds and Refresher do the same for their calls
 * store.Claims.claim      puts the Load's placeholder in the map, or returns the one that is there
 * LoaderCall.call         calls the loader through Source.call; a caller that has joined waits in Loads.await instead
 * LoaderCall.finish       hands each value to Loads.store, which tests the filters and calls store.Claims.complete
 * store.LockedWriter      checks in tryStoreIf that the placeholder is in force, and has Segment.put replace it
 * LoadRequest.end         wakes the waiters; afterEnd abandons the placeholder of a load that stored nothing
 * </pre>
 */
@NullMarked
package dev.lapse.engine.load;

import org.jspecify.annotations.NullMarked;
