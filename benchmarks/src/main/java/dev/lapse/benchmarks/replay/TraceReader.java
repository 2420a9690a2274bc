package dev.lapse.benchmarks.replay;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a trace from a file or from standard input. {@link TraceText} decodes the bytes, {@link Sample} finds the
 * format from the first lines, {@link Table} finds the header and the columns, {@link ChosenColumns} picks among those,
 * and this class takes a request from each row.
 */
final class TraceReader {
    private static final Path STANDARD_INPUT = Path.of("-");
    private static final int MOST_WORDS_SHOWN = 10;

    /** 512.0 and 5.12e2 are whole numbers, but 512.000 may be 512,000 with a point between the thousands. */
    private static final Pattern WEIGHT = Pattern.compile("\\+?\\d+(\\.00?|(\\.\\d+)?[eE]\\+?\\d\\d?)?");

    private final TraceText text;
    private final TraceOptions options;
    private final Table table;
    private final ChosenColumns columns;
    private final Times timeParser;
    private final Set<String> otherWords = new LinkedHashSet<>();

    private final Map<String, Integer> keyNumbers = new HashMap<>();
    private final IntStream.Builder requests = IntStream.builder();
    private final IntStream.Builder weights = IntStream.builder();
    private final List<Op> ops = new ArrayList<>();
    private final LongStream.Builder times = LongStream.builder();
    private final LongStream.Builder ttls = LongStream.builder();

    private final Warning titles = new Warning("rows left out as titles or comments");
    private final Warning badRows = new Warning("bad rows left out");
    private final Warning otherOps = new Warning("rows left out as neither reads, writes nor deletes");
    private final Warning unevenRows = new Warning("rows with more or fewer columns than the others");
    private final Warning weightless = new Warning("requests of weight 0, whose values are never evicted");

    /** Counts the rows that deserve the same warning. */
    private static final class Warning {
        private final String subject;
        private long count;
        private long firstLine;

        Warning(String subject) {
            this.subject = subject;
        }

        void add(Row row) {
            if (count++ == 0) {
                firstLine = row.line();
            }
        }

        void report(Consumer<String> warnings) {
            if (count > 0) {
                warnings.accept(String.format(Locale.ROOT, "%s: %,d, the first on line %d", subject, count, firstLine));
            }
        }
    }

    private TraceReader(TraceText text, TraceOptions options) throws IOException {
        this.text = text;
        this.options = options;
        timeParser = new Times(options.timeUnit);
        table = new Table(sample(text, options), options);
        try {
            columns = new ChosenColumns(table, options);
        } catch (BadTraceException unknown) {
            if (table.header != null && options.key != null) {
                text.checkDecoded(String.join("", table.header.fields()), table.header.line());
            }
            throw unknown;
        }
    }

    /** Reads the trace. The exception's message is written for the user. */
    static Trace read(Path file, TraceOptions options, Progress progress, Consumer<String> warnings)
            throws IOException {
        boolean piped = file.equals(STANDARD_INPUT);
        String name = piped ? "standard input" : String.valueOf(file.getFileName());
        AtomicLong line = new AtomicLong();
        progress.show(() -> String.format(Locale.ROOT, "reading %s: %,d lines so far", name, line.get()));
        try (InputStream bytes = piped ? CloseShieldInputStream.wrap(System.in) : open(file)) {
            TraceText text = new TraceText(bytes, options.encoding);
            try {
                TraceReader reader = new TraceReader(text, options);
                reader.readRows(line);
                return reader.finish(name, warnings);
            } catch (IOException failure) {
                throw text.unreadable(failure);
            }
        } catch (IOException failure) {
            throw new IOException((piped ? name : file) + ": " + failure.getMessage(), failure);
        }
    }

    private static InputStream open(Path file) throws IOException {
        if (Files.notExists(file)) {
            throw new BadTraceException("no such file");
        } else if (Files.isDirectory(file)) {
            throw new BadTraceException("is a folder");
        } else if (!Files.isReadable(file)) {
            throw new BadTraceException("permission denied");
        }
        // The stream of Files.newInputStream cannot be buffered if the file is a pipe, as the shell's <(...) is.
        return new FileInputStream(file.toFile());
    }

    private static Sample sample(TraceText text, TraceOptions options) throws IOException {
        String start = text.sample();
        Sample sample = Sample.of(LineFormat.WHOLE_LINES, start);
        if (options.format != null) {
            sample = Sample.of(options.format, start);
        } else if (!options.wholeLine && sample.seemsToBeJson()) {
            throw new BadTraceException("seems to be JSON. Pipe in its keys, as in jq -r .url FILE | ... replay -"
                    + " (for an array, jq -r '.[].url'), or give --whole-line if each line is one key");
        } else if (!options.wholeLine
                && (options.asksForColumns()
                        || sample.seemsToHaveColumns()
                        || Sample.of(RedisMonitor.FORMAT, start).fitsLog())) {
            sample = Sample.ofBestFormat(
                    start, options.key == null || Column.isNumber(options.key) ? null : options.key);
        }
        if (sample.rows().isEmpty()) {
            // If the first row is malformed, reading that row throws and says why.
            sample.format().rows(text.reader).next();
            throw new BadTraceException("holds no keys; it is empty or blank");
        }
        return sample;
    }

    private void readRows(AtomicLong line) throws IOException {
        RowFormat.Rows rows = table.format.rows(text.reader);
        for (Row row = rows.next(); row != null; row = rows.next()) {
            line.lazySet(row.line());
            if (table.isHeader(row)) {
                continue;
            }
            if (row.line() < table.firstLine || table.isComment(row)) {
                titles.add(row);
                continue;
            }
            try {
                addRequest(row);
            } catch (BadTraceException badRow) {
                if (!options.skipBadRows) {
                    throw new BadTraceException(badRow.getMessage() + " (--skip-bad-rows leaves such rows out)");
                }
                badRows.add(row);
            }
        }
    }

    /** Adds nothing unless every value of the row can be read. */
    private void addRequest(Row row) throws BadTraceException {
        Op op = columns.op == null ? Op.READ : opOf(row, columns.op);
        if (op == null) {
            otherOps.add(row);
            return;
        }
        String key = value(row, columns.key, "key");
        long time = columns.time == null
                ? 0
                : parse(
                        row,
                        columns.time,
                        timeParser::time,
                        "a time such as 1798620059.6 or 2026-12-30T08:00:00Z; see --time-unit and --rate");
        long ttl = columns.ttl == null ? 0 : parse(row, columns.ttl, Times::ttl, "a TTL in seconds");
        if (columns.weight != null) {
            weights.add(op == Op.DELETE ? 0 : weight(row, columns.weight, op));
        }
        if (columns.op != null) {
            ops.add(op);
        }
        if (columns.time != null) {
            times.add(time);
        }
        if (columns.ttl != null) {
            ttls.add(ttl);
        }
        requests.add(keyNumbers.computeIfAbsent(key, newKey -> keyNumbers.size()));
        // The pattern of a log has checked the line already.
        if (row.width() != table.width && !table.isLog()) {
            unevenRows.add(row);
        }
    }

    private @Nullable Op opOf(Row row, Column column) throws BadTraceException {
        Op op = Op.of(value(row, column, "operation"));
        if (op == null && otherWords.size() < MOST_WORDS_SHOWN) {
            otherWords.add(column.quoteValueIn(row));
        }
        if (op == null || op == Op.READ || !table.format.equals(AccessLog.FORMAT)) {
            return op;
        }
        // An HTTP cache does not store the body of a PUT. It drops the URL, if the status shows a success.
        return row.field(column.index() + 1).matches("[23]..") ? Op.DELETE : null;
    }

    private long parse(Row row, Column column, Function<String, @Nullable Long> parser, String expected)
            throws BadTraceException {
        Long millis = parser.apply(column.valueIn(row));
        if (millis == null) {
            throw new BadTraceException("line " + row.line() + " has " + column.quoteValueIn(row) + " in column "
                    + column.label() + ", which is not " + expected);
        }
        return millis;
    }

    private String value(Row row, Column column, String role) throws BadTraceException {
        if (row.width() == 0) {
            throw new BadTraceException("line " + row.line() + " cannot be read as " + table.format.description());
        }
        String value = column.valueIn(row);
        if (value.isEmpty()) {
            String fault = column.index() < row.width() ? " has nothing in column " : " is too short to have column ";
            throw new BadTraceException("line " + row.line() + fault + column.label() + ", the " + role);
        }
        text.checkDecoded(value, row.line());
        return value;
    }

    private int weight(Row row, Column column, Op op) throws BadTraceException {
        String value = value(row, column, "weight");
        // A server logs a dash for a response with no body.
        String number = value.equals("-") && table.format.equals(AccessLog.FORMAT) ? "0" : value;
        double weight = WEIGHT.matcher(number).matches() ? Double.parseDouble(number) : -1;
        // Caffeine's weights are ints.
        if (weight < 0 || weight > Integer.MAX_VALUE || weight != Math.rint(weight)) {
            throw new BadTraceException("line " + row.line() + " has the weight " + column.quoteValueIn(row)
                    + "; a weight is a whole number from 0 to " + Integer.MAX_VALUE + ", with no unit or separators");
        }

        if (weight == 0 && (op != Op.READ || columns.op == null || table.isLog())) {
            weightless.add(row);
        }
        return (int) weight;
    }

    private Trace finish(String name, Consumer<String> warnings) throws BadTraceException {
        if (columns.op != null && (otherOps.count > 0 || !ops.isEmpty()) && !ops.contains(Op.READ)) {
            throw new BadTraceException("holds no reads, such as get, in column " + columns.op.label() + "; --op "
                    + TraceOptions.NO_COLUMN + " counts every row as a read");
        }
        if (keyNumbers.isEmpty()) {
            throw new BadTraceException(
                    "holds no keys; it has " + (badRows.count > 0 ? "only bad rows" : "only a header"));
        }
        if (columns.op != null && columns.opIsGuessed && ops.stream().anyMatch(op -> op != Op.READ)) {
            warnings.accept("column " + columns.op.label() + " looks like operations, and is replayed as such; choose"
                    + " it with --op, or give --op " + TraceOptions.NO_COLUMN + " to count every row as a read");
        }
        List.of(titles, badRows, otherOps, unevenRows, weightless).forEach(warning -> warning.report(warnings));
        if (!otherWords.isEmpty()) {
            warnings.accept("the operations left out include " + String.join(", ", otherWords));
        }
        return new Trace(
                        name,
                        options.asksForColumns() || table.isLog() ? columns.describe() : List.of(),
                        requests.build().toArray(),
                        columns.weight == null ? null : weights.build().toArray(),
                        columns.op == null ? null : ops.toArray(Op[]::new),
                        columns.time == null ? null : times.build().toArray(),
                        columns.ttl == null ? null : ttls.build().toArray())
                .inOrderOfTime();
    }
}
