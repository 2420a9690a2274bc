package dev.lapse.engine.base;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds the handles that static initializers need. Stateless. */
public final class VarHandles {
    private VarHandles() {}

    /** Returns the handle of a field of the class that made the lookup. */
    public static VarHandle field(MethodHandles.Lookup lookup, String name, Class<?> type) {
        try {
            return lookup.findVarHandle(lookup.lookupClass(), name, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(name, e);
        }
    }
}
