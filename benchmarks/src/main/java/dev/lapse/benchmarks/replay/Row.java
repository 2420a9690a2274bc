package dev.lapse.benchmarks.replay;

import java.util.ArrayList;
import java.util.List;

/**
 * A row of a trace, with the number of its first line. The fields have no white space around them. A line that does not
 * have the trace's format has no fields.
 */
record Row(long line, List<String> fields) {
    Row {
        fields = new ArrayList<>(fields);
        // Files that were joined have a byte-order mark at the start of each part.
        fields.replaceAll(field -> (field.startsWith("\uFEFF") ? field.substring(1) : field).strip());
    }

    int width() {
        return fields.size();
    }

    /** Returns the number of fields that are not empty. */
    int filled() {
        return (int) fields.stream().filter(field -> !field.isEmpty()).count();
    }

    boolean isBlank() {
        return width() > 0 && fields.get(0).isEmpty() && filled() == 0;
    }

    boolean startsWithHash() {
        return width() > 0 && fields.get(0).startsWith("#");
    }

    /** Returns the field, or an empty string if the row is too short to have the field. */
    String field(int index) {
        return index < width() ? fields.get(index) : "";
    }
}
