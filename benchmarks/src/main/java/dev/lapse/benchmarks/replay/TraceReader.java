package dev.lapse.benchmarks.replay;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a trace from a file or from standard input. {@link TraceText} decodes the bytes, {@link Sample} finds the
 * format from the first lines, {@link Table} finds the header and the columns, and this class takes a request from each
 * row.
 */
final class TraceReader {
    private static final Path STANDARD_INPUT = Path.of("-");

    /** 512.0 and 5.12e2 are whole numbers, but 512.000 may be 512,000 with a point between the thousands. */
    private static final Pattern WEIGHT = Pattern.compile("\\+?\\d+(\\.00?|(\\.\\d+)?[eE]\\+?\\d\\d?)?");

    private final TraceText text;
    private final TraceOptions options;
    private final Table table;
    private final Column keyColumn;
    private final @Nullable Column weightColumn;

    private final Map<String, Integer> keyNumbers = new HashMap<>();
    private final IntStream.Builder requests = IntStream.builder();
    private final IntStream.Builder weights = IntStream.builder();

    private final Warning titles = new Warning("rows left out as titles or comments");
    private final Warning badRows = new Warning("bad rows left out");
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
        table = new Table(sample(text, options), options);
        if (options.key == null && !table.format.equals(LineFormat.WHOLE_LINES)) {
            throw new BadTraceException(
                    "seems to have columns. Choose the key's column with --key NAME or --key NUMBER,"
                            + " or give --whole-line if each line is one key. " + table.showColumns());
        }
        keyColumn = find("--key", options.key == null ? "1" : options.key);
        weightColumn = options.weight == null ? null : find("--weight", options.weight);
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
                throw failure instanceof BadTraceException ? failure : text.unreadable(failure);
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
            throw new BadTraceException("seems to be JSON. Pipe in its keys, as in jq -r .url FILE | ... replay -,"
                    + " or give --whole-line if each line is one key");
        } else if (!options.wholeLine && (options.asksForColumns() || sample.seemsToHaveColumns())) {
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

    private Column find(String option, String choice) throws BadTraceException {
        try {
            return table.find(option, choice);
        } catch (BadTraceException unknown) {
            if (table.header != null) {
                text.checkDecoded(String.join("", table.header.fields()), table.header.line());
            }
            throw unknown;
        }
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

    private void addRequest(Row row) throws BadTraceException {
        String key = value(row, keyColumn, "key");
        if (weightColumn != null) {
            weights.add(weight(row, weightColumn));
        }
        requests.add(keyNumbers.computeIfAbsent(key, newKey -> keyNumbers.size()));
        // The pattern of an access log has checked the line already.
        if (row.width() != table.width && !table.format.equals(AccessLog.FORMAT)) {
            unevenRows.add(row);
        }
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

    private int weight(Row row, Column column) throws BadTraceException {
        String value = value(row, column, "weight");
        // A server logs a dash for a response with no body.
        String number = value.equals("-") && table.format.equals(AccessLog.FORMAT) ? "0" : value;
        double weight = WEIGHT.matcher(number).matches() ? Double.parseDouble(number) : -1;
        // Caffeine's weights are ints.
        if (weight < 0 || weight > Integer.MAX_VALUE || weight != Math.rint(weight)) {
            throw new BadTraceException("line " + row.line() + " has the weight " + column.quoteValueIn(row)
                    + "; a weight is a whole number from 0 to " + Integer.MAX_VALUE + ", with no unit or separators");
        }

        if (weight == 0) {
            weightless.add(row);
        }
        return (int) weight;
    }

    private Trace finish(String name, Consumer<String> warnings) throws BadTraceException {
        if (keyNumbers.isEmpty()) {
            throw new BadTraceException(
                    "holds no keys; it has " + (badRows.count > 0 ? "only bad rows" : "only a header"));
        }
        List.of(titles, badRows, unevenRows, weightless).forEach(warning -> warning.report(warnings));
        List<String> description = new ArrayList<>();
        if (options.key != null) {
            description.add(table.describe());
            description.add("key: " + table.describe(keyColumn));
        }
        if (weightColumn != null) {
            description.add("weight: " + table.describe(weightColumn));
        }
        return new Trace(
                name,
                description,
                requests.build().toArray(),
                weightColumn == null ? null : weights.build().toArray());
    }
}
