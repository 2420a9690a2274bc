package dev.lapse.engine.base;

/** The assertion of the validators, which tests call while no other call is in progress. Stateless. */
public final class Invariants {
    private Invariants() {}

    public static void check(boolean holds, String message) {
        if (!holds) {
            throw new AssertionError(message);
        }
    }
}
