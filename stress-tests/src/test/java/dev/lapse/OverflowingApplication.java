package dev.lapse;

/** Overflows the stack in nested loads, in a JVM in which no load has failed yet, and then loads each of those keys. */
public final class OverflowingApplication {
    private static final Cache<Integer, Integer> CACHE =
            Cache.<Integer, Integer>builder().build();
    private static int deepest;

    private OverflowingApplication() {}

    private static Integer loadNext(Integer key) {
        deepest = key;
        return CACHE.get(key + 1, OverflowingApplication::loadNext);
    }

    public static void main(String[] arguments) {
        for (int key = -100; key < 0; key++) {
            CACHE.get(key, same -> same);
        }
        try {
            CACHE.get(0, OverflowingApplication::loadNext);
        } catch (StackOverflowError expected) {
            for (int key = 0; key <= deepest + 1; key++) {
                CACHE.get(key, same -> same);
            }
        }
    }
}
