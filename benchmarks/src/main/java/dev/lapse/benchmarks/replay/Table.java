package dev.lapse.benchmarks.replay;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A trace's columns, its header and the start of its data, as found from a sample that has at least one row. */
final class Table {
    /** A message shows no more columns than this. */
    private static final int MOST_SHOWN = 14;

    final RowFormat format;
    final @Nullable Row header;

    /** The line on which the header or the data starts. Above that line are titles. */
    final long firstLine;

    /** The usual number of fields in a row. */
    final int width;

    private final List<Column> columns;
    private final Sample data;
    private final Row example;
    private final boolean hasComments;

    /** Whether the rows have more values than the header has names, so that a name may stand above the wrong value. */
    private final boolean headerIsShort;

    Table(Sample sample, TraceOptions options) {
        format = sample.format();
        width = sample.usual(Row::width);
        List<Row> rows = sample.rows();
        boolean wholeLines = format.equals(LineFormat.WHOLE_LINES);
        boolean log = isLog();
        // Keys may start with a hash too, so only a file that starts with a comment has comments.
        hasComments = !wholeLines && rows.get(0).startsWithHash() && sample.share(Row::startsWithHash) < 1;
        int usuallyFilled = sample.usual(Row::filled);
        Row first = firstRow(rows, row -> row.filled() >= Math.min(2, usuallyFilled));
        if (log || Boolean.FALSE.equals(options.header)) {
            header = null;
        } else {
            Row firstFull = firstRow(rows, row -> row.filled() >= usuallyFilled);
            List<Row> top = rows.subList(0, rows.indexOf(firstFull) + 1);
            header = lastRow(top, row -> namesAChosenColumn(row, options))
                    .or(() -> lastRow(top, row -> !wholeLines && looksLikeHeader(row, rows)))
                    .orElse(options.header == null ? null : first);
        }
        firstLine = header != null ? header.line() : log ? 1 : first.line();
        data = new Sample(
                format,
                rows.stream()
                        .filter(row -> row.line() >= firstLine && row.width() > 0 && !isHeader(row) && !isComment(row))
                        .toList());
        boolean isMonitor = format.equals(RedisMonitor.FORMAT);
        example = firstRow(rows, row -> data.rows().contains(row) && (!isMonitor || Op.of(row.field(2)) != null));
        headerIsShort = header != null && names(header).size() < usuallyFilled;
        List<String> names = header == null || headerIsShort ? List.of() : names(header);
        columns = format.equals(AccessLog.FORMAT)
                ? AccessLog.columns(example)
                : Column.numbered(Math.max(width, names.size()), isMonitor ? RedisMonitor.NAMES : names);
    }

    /** Tells whether the format itself names the columns. */
    boolean isLog() {
        return format.equals(AccessLog.FORMAT) || format.equals(RedisMonitor.FORMAT);
    }

    /** Returns the first column, other than a given one, whose values nearly all pass a test. */
    @Nullable
    Column findByValues(Predicate<String> test, Column other) {
        return columns.stream()
                .filter(column -> !column.equals(other) && data.share(row -> test.test(column.valueIn(row))) >= 0.9)
                .findFirst()
                .orElse(null);
    }

    /** Tells whether the row is the header, or a copy of the header, as files that were joined have. */
    boolean isHeader(Row row) {
        return header != null && row.fields().equals(header.fields());
    }

    /** Returns the column that the value of an option chooses by number or name. */
    Column find(String option, String choice) throws BadTraceException {
        if (headerIsShort && !Column.isNumber(choice)) {
            throw new BadTraceException(
                    "the header has fewer columns than the rows; give " + option + " a number. " + showColumns());
        }
        List<Column> found = columns.stream()
                .filter(column -> column.isChosenBy(choice.strip()))
                .toList();
        if (found.size() > 1) {
            found = found.stream()
                    .filter(column -> column.name().equals(choice.strip()))
                    .toList();
            if (found.size() != 1) {
                throw new BadTraceException(
                        "several columns are named '" + choice + "'; give " + option + " a number. " + showColumns());
            }
        }
        if (found.isEmpty()) {
            throw new BadTraceException("has no column '" + choice + "' for " + option + ". " + showColumns()
                    + (isLog() ? "" : " (--delimiter splits the lines another way)"));
        }
        return found.get(0);
    }

    /** Returns a sentence that shows each column with a value. */
    String showColumns() {
        String more = columns.size() > MOST_SHOWN ? ", and " + (columns.size() - MOST_SHOWN) + " more" : "";
        return columns.stream()
                .limit(MOST_SHOWN)
                .map(column -> column.label() + " = " + column.quoteValueIn(example))
                .collect(joining(", ", "When " + describe() + ", line " + example.line() + " has: ", more));
    }

    String describe() {
        String headerNote = header == null ? " with no header" : " with a header on line " + header.line();
        return "read as " + format.description() + (isLog() ? "" : headerNote);
    }

    String describe(Column column) {
        return "column " + column.label() + ", such as " + column.quoteValueIn(example);
    }

    boolean isComment(Row row) {
        return hasComments && row.startsWithHash();
    }

    /** Returns the first row that passes the test and is no comment, or else the sample's first row. */
    private Row firstRow(List<Row> rows, Predicate<Row> test) {
        return rows.stream()
                .filter(row -> !isComment(row) && test.test(row))
                .findFirst()
                .orElse(rows.get(0));
    }

    private static Optional<Row> lastRow(List<Row> rows, Predicate<Row> test) {
        return rows.stream().filter(test).reduce((earlier, later) -> later);
    }

    private boolean namesAChosenColumn(Row row, TraceOptions options) {
        List<String> names = names(row);
        return (!isComment(row) || names.size() == width)
                && options.chosenColumns()
                        .anyMatch(choice ->
                                !Column.isNumber(choice) && names.stream().anyMatch(choice.strip()::equalsIgnoreCase));
    }

    /** A header has no numbers or times, and names a column that has numbers or times in most rows. */
    private boolean looksLikeHeader(Row row, List<Row> rows) {
        List<String> names = names(row);
        List<Row> below = rows.subList(rows.indexOf(row) + 1, rows.size());
        return (!isComment(row) || names.size() == width)
                && row.filled() > 1
                && names.stream().noneMatch(Table::startsWithDigit)
                && IntStream.range(0, names.size())
                        .filter(index -> names.get(index).chars().anyMatch(Character::isLetter))
                        .anyMatch(index ->
                                new Sample(format, below).share(other -> startsWithDigit(other.field(index))) > 0.9);
    }

    private static boolean startsWithDigit(String field) {
        return !field.isEmpty() && Character.isDigit(field.charAt(0));
    }

    /** A header may be written as a comment: {@code # time key}, or {@code #Fields: time key} in a W3C log. */
    private List<String> names(Row row) {
        if (!isComment(row)) {
            return row.fields();
        }
        String first = row.field(0).replaceFirst("#(Fields:)?\\s*", "");
        boolean markerIsAField = first.isEmpty() && format.equals(LineFormat.SPACES);
        return Stream.concat(Stream.of(first), row.fields().stream().skip(1))
                .skip(markerIsAField ? 1 : 0)
                .toList();
    }
}
