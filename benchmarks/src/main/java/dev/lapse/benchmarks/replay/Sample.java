package dev.lapse.benchmarks.replay;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.LineNumberReader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The first rows of a trace as one format splits them. Comparing samples finds the trace's format. */
record Sample(RowFormat format, List<Row> rows) {
    private static final int ROWS = 200;

    /** The share of lines that must hold the same delimiter for a trace to seem to have columns. */
    private static final double MOST = 0.75;

    /** Values often hold spaces, as times do, so another delimiter wins unless spaces fit clearly better. */
    private static final double PREFERENCE_FOR_SPACES = 0.75;

    /** The earlier delimiter wins a tie: a file of semicolons may well have decimal commas, but rarely the reverse. */
    private static final List<DelimitedFormat> DELIMITED =
            List.of(DelimitedFormat.TAB, DelimitedFormat.SEMICOLON, DelimitedFormat.PIPE, DelimitedFormat.COMMA);

    private static final Pattern JSON_START =
            Pattern.compile("\\{\\s*\"[^\"]*\"\\s*:|\\[( *\\n| *[\\[{\"]| *[-\\d.]+ *,)");

    static Sample of(RowFormat format, String text) throws IOException {
        RowFormat.Rows source = format.rows(new LineNumberReader(new StringReader(text)));
        List<Row> rows = new ArrayList<>();
        try {
            for (Row row = source.next(); row != null && rows.size() < ROWS; row = source.next()) {
                rows.add(row);
            }
        } catch (BadTraceException badQuotes) {
            // The format is wrong, or the text ends inside a field. A real fault is reported when the trace is read.
        }
        return new Sample(format, rows);
    }

    /**
     * Returns the sample of the format that fits the text best. A format that yields the key's column name comes first.
     */
    static Sample ofBestFormat(String text, @Nullable String keyName) throws IOException {
        Sample lines = of(LineFormat.WHOLE_LINES, text);
        if (!lines.rows.isEmpty() && lines.rows.get(0).field(0).equalsIgnoreCase(keyName)) {
            return lines;
        }
        for (RowFormat format : List.of(AccessLog.FORMAT, RedisMonitor.FORMAT)) {
            Sample log = of(format, text);
            if (log.fitsLog()) {
                return log;
            }
        }
        List<Sample> samples = new ArrayList<>();
        for (RowFormat format : DELIMITED) {
            samples.add(of(format, text));
        }
        samples.add(of(LineFormat.SPACES, text));
        return samples.stream()
                .filter(sample -> sample.fit() > 0)
                .min(comparing((Sample sample) -> !sample.hasField(keyName))
                        .thenComparing(sample -> -sample.fit())
                        .thenComparing(sample -> -sample.usual(Row::width)))
                .orElse(of(DelimitedFormat.COMMA, text));
    }

    /** For a sample of a log's format, tells whether that can read most lines. */
    boolean fitsLog() {
        return share(row -> row.width() > 0) >= 0.5;
    }

    /** For a sample of whole lines, tells whether most lines hold the same delimiter. */
    boolean seemsToHaveColumns() {
        return Stream.concat(DELIMITED.stream().map(DelimitedFormat::delimiter), Stream.of(' '))
                .anyMatch(delimiter -> share(row -> row.field(0).indexOf(delimiter) >= 0) >= MOST);
    }

    /** For a sample of whole lines, tells whether they start an array or an object of JSON. */
    boolean seemsToBeJson() {
        String start = rows.stream().limit(3).map(row -> row.field(0)).collect(joining("\n"));
        return JSON_START.matcher(start).lookingAt();
    }

    /** Returns the most common value of a measure of the rows, and the larger value in a tie. */
    int usual(ToIntFunction<Row> measure) {
        return rows.stream().collect(groupingBy(measure::applyAsInt, counting())).entrySet().stream()
                .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey)
                .orElse(0);
    }

    double share(Predicate<Row> test) {
        return rows.stream().filter(test).count() / (double) Math.max(1, rows.size());
    }

    /**
     * Scores the format from 0 to 1 by how many rows it splits, and how many of them into the usual number of fields.
     */
    private double fit() {
        int usualWidth = usual(Row::width);
        double fit = usualWidth < 2
                ? 0
                : (share(Sample::isSplitWell) + share(row -> isSplitWell(row) && row.width() == usualWidth)) / 2;
        return format.equals(LineFormat.SPACES) ? PREFERENCE_FOR_SPACES * fit : fit;
    }

    private boolean hasField(@Nullable String name) {
        return rows.stream().flatMap(row -> row.fields().stream()).anyMatch(field -> field.equalsIgnoreCase(name));
    }

    /** Tells whether the row has several fields, and was split neither within quotes nor at a log's 12:00:00,123. */
    private static boolean isSplitWell(Row row) {
        long fieldsWithOpenQuotes = row.fields().stream()
                .filter(field ->
                        field.chars().filter(character -> character == '"').count() % 2 == 1)
                .count();
        boolean splitsATime =
                row.field(0).matches(".*:\\d\\d:\\d\\d") && row.field(1).matches("\\d{3}\\]? .*");
        return row.width() > 1 && fieldsWithOpenQuotes < 2 && !splitsATime;
    }
}
