package dev.lapse.benchmarks.replay;

import com.google.common.base.Ascii;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A column that the user can choose.
 *
 * @param index the place of the column's field in a row, from 0
 * @param name the column's name, or an empty string
 * @param part picks a part of the field, or is null for the whole field; a part has a name but no number
 */
record Column(int index, String name, @Nullable UnaryOperator<String> part) {
    /** Returns a column for each of {@code count} fields. The names may be fewer or more than that. */
    static List<Column> numbered(int count, List<String> names) {
        return IntStream.range(0, count)
                .mapToObj(index -> new Column(index, index < names.size() ? names.get(index) : "", null))
                .toList();
    }

    static boolean isNumber(String choice) {
        return choice.matches("\\d{1,9}");
    }

    boolean isChosenBy(String choice) {
        return isNumber(choice)
                ? part == null && Integer.parseInt(choice) == index + 1
                : !name.isEmpty() && name.equalsIgnoreCase(choice);
    }

    String valueIn(Row row) {
        return part == null ? row.field(index) : part.apply(row.field(index));
    }

    /** Returns the number and the name, as far as the column has them. */
    String label() {
        return part != null
                ? name
                : name.isEmpty() ? String.valueOf(index + 1) : (index + 1) + " (" + shorten(name) + ")";
    }

    /** Returns the start of the column's value in quotes, on one line. */
    String quoteValueIn(Row row) {
        return "'" + shorten(valueIn(row)) + "'";
    }

    private static String shorten(String text) {
        return Ascii.truncate(text, 36, "...").replaceAll("\\p{Cntrl}", " ");
    }
}
