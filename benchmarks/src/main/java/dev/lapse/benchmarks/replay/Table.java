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
    final RowFormat format;
    final @Nullable Row header;

    /** The line on which the header or the data starts. Above that line are titles. */
    final long firstLine;

    /** The usual number of fields in a row. */
    final int width;

    private final List<Column> columns;
    private final Row example;
    private final boolean hasComments;

    /** Whether the rows have more values than the header has names, so that a name may stand above the wrong value. */
    private final boolean headerIsShort;

    Table(Sample sample, TraceOptions options) {
        format = sample.format();
        width = sample.usual(Row::width);
        List<Row> rows = sample.rows();
        boolean wholeLines = format.equals(LineFormat.WHOLE_LINES);
        boolean log = format.equals(AccessLog.FORMAT);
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
        example = firstRow(rows, row -> row.line() >= firstLine && row.width() > 0 && !isHeader(row));
        headerIsShort = header != null && names(header).size() < usuallyFilled;
        List<String> names = header == null || headerIsShort ? List.of() : names(header);
        columns = log ? AccessLog.columns(example) : Column.numbered(Math.max(width, names.size()), names);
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
                    + (format.equals(AccessLog.FORMAT) ? "" : " (--delimiter splits the lines another way)"));
        }
        return found.get(0);
    }

    /** Returns a sentence that shows each column with a value. */
    String showColumns() {
        return columns.stream()
                .map(column -> column.label() + " = " + column.quoteValueIn(example))
                .collect(joining(", ", "When " + describe() + ", line " + example.line() + " has: ", ""));
    }

    String describe() {
        String headerNote = header == null ? " with no header" : " with a header on line " + header.line();
        return "read as " + format.description() + (format.equals(AccessLog.FORMAT) ? "" : headerNote);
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
                && Stream.of(options.key, options.weight)
                        .anyMatch(choice -> choice != null
                                && !Column.isNumber(choice)
                                && names.stream().anyMatch(choice.strip()::equalsIgnoreCase));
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
