/**
 * Estimates the hit rates that a cache would have had at other maximums. It sees hashes of keys and tags, and knows
 * nothing of entries, segments or values. It only observes: a failure here can spoil an estimate, but not the cache.
 *
 * <p>A cache that sees one key in a hundred, and has a hundredth of the capacity, behaves like the whole. So a few
 * small <i>miniatures</i>, which run the cache's own eviction policy on a sample of the keys, stand for caches of any
 * size (Waldspurger and others: SHARDS, FAST 2015; miniature simulations, ATC 2017).
 *
 * <pre>
 * Sizing           takes the cache's calls, and queues an Event for each sampled key
 * KeyHashes        which keys are sampled, and how they are told apart
 * RequestCounter   the real cache's hits and misses, for all keys
 * WorkBudget       pauses the simulation in a cache that is too busy to follow all the time
 * Simulation       applies the events to the miniatures, and sets the sampling rate that fits the memory
 * FillDetector     whether the program writes a key because it has missed it
 * Miniature        one simulated cache, of MiniatureNodes
 * Estimator        turns the counts into hit rates
 * </pre>
 */
@NullMarked
package dev.lapse.engine.sizing;

import org.jspecify.annotations.NullMarked;
