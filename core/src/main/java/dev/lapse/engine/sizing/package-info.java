/**
 * Estimates the hit rates that a cache would have had at other maximums. It only observes the cache's store: a failure
 * here can spoil an estimate, but never reaches a caller. It keeps the sampled keys and their tags alive, but no value.
 *
 * <p>A cache that sees one key in a hundred, and has a hundredth of the capacity, behaves like the whole. So a few
 * small <i>miniatures</i>, which are given a sample of the keys, stand for caches of any size (Waldspurger and others:
 * SHARDS, FAST 2015; miniature simulations, ATC 2017). Each is a store with no clock, so it compares keys, evicts and
 * expires by the same code as the cache. A key's hash code decides only whether the key is in the sample.
 *
 * <pre>
 * Sizing           observes the store, and queues an Event for each call on a sampled key
 * RequestCounter   the real cache's hits and misses, for all keys
 * WorkBudget       pauses the simulation in a cache that is too busy to follow all the time
 * Simulation       applies the events to the miniatures, and sets the sampling rate that fits the memory
 * FillDetector     whether the program writes a key because it has missed it
 * Miniature        one simulated cache, with an Item in place of each value
 * Estimator        turns the counts into hit rates
 * </pre>
 */
@NullMarked
package dev.lapse.engine.sizing;

import org.jspecify.annotations.NullMarked;
