package dev.lapse.benchmarks.replay;

import java.io.LineNumberReader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A format that has one row on each line. */
record LineFormat(String description, Function<String, List<String>> splitter) implements RowFormat {
    static final LineFormat WHOLE_LINES = new LineFormat("one key on each line", List::of);
    static final LineFormat SPACES = new LineFormat("columns separated by spaces", LineFormat::splitAtSpaces);

    /** A field in quotes, a field in brackets, or a word. A CSV parser knows neither brackets nor runs of spaces. */
    private static final Pattern FIELD =
            Pattern.compile("\"((?:[^\"\\\\]++|\\\\.|\"\")*+)\"(?!\\S)|\\[([^\\]]*+)\\](?!\\S)|\\S+");

    @Override
    public Rows rows(LineNumberReader text) {
        return () -> {
            for (String line = text.readLine(); line != null; line = text.readLine()) {
                Row row = new Row(text.getLineNumber(), splitter.apply(line));
                if (!line.isBlank() && !row.isBlank()) {
                    return row;
                }
            }
            return null;
        };
    }

    static List<String> splitAtSpaces(String line) {
        List<String> fields = new ArrayList<>();
        for (Matcher field = FIELD.matcher(line); field.find(); ) {
            fields.add(field.group(field.start(1) >= 0 ? 1 : field.start(2) >= 0 ? 2 : 0));
        }
        return fields;
    }
}
