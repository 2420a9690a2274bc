package dev.lapse;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** Lists the objects that make up a cache, in a JVM that was started with {@link #JVM_OPTIONS}. */
final class Reachable {
    static final List<String> JVM_OPTIONS = List.of(
            "--add-opens=java.base/java.util=ALL-UNNAMED",
            "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED",
            "--add-opens=java.base/java.util.concurrent.atomic=ALL-UNNAMED");

    private static final ClassValue<List<Field>> REFERENCES = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>(type.getSuperclass() == null ? List.of() : get(type.getSuperclass()));
            if (!type.getName().startsWith("java.lang.")) {
                for (Field field : type.getDeclaredFields()) {
                    boolean reference = !Modifier.isStatic(field.getModifiers())
                            && !field.getType().isPrimitive();
                    if (reference && field.trySetAccessible()) {
                        fields.add(field);
                    }
                }
            }
            return fields;
        }
    };

    private Reachable() {}

    static List<Object> from(Object root) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Object> found = new ArrayList<>(List.of(root));
        for (int i = 0; i < found.size(); i++) {
            for (Object next : referencesOf(found.get(i))) {
                if (next != null && seen.add(next)) {
                    found.add(next);
                }
            }
        }
        return found;
    }

    private static Object[] referencesOf(Object object) {
        if (object instanceof Object[] array) {
            return array;
        }
        List<Field> fields = REFERENCES.get(object.getClass());
        Object[] references = new Object[fields.size()];
        for (int i = 0; i < references.length; i++) {
            try {
                references[i] = fields.get(i).get(object);
            } catch (IllegalAccessException impossible) {
                throw new LinkageError("the field was made accessible", impossible);
            }
        }
        return references;
    }
}
