package dev.lapse.benchmarks.replay;

import java.io.IOException;
import java.io.LineNumberReader;
import java.io.UncheckedIOException;
import java.util.Iterator;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** CSV with any delimiter. A quoted field may hold the delimiter, line breaks and doubled quotes. */
record DelimitedFormat(char delimiter, String delimiterName) implements RowFormat {
    static final DelimitedFormat COMMA = new DelimitedFormat(',', "commas");
    static final DelimitedFormat SEMICOLON = new DelimitedFormat(';', "semicolons");
    static final DelimitedFormat TAB = new DelimitedFormat('\t', "tabs");
    static final DelimitedFormat PIPE = new DelimitedFormat('|', "pipes");

    @Override
    public String description() {
        return "columns separated by " + delimiterName;
    }

    @Override
    public Rows rows(LineNumberReader text) throws IOException {
        // The parser returns empty lines too, so that each record starts on the line after the previous record.
        CSVParser parser = CSVFormat.DEFAULT
                .builder()
                .setDelimiter(delimiter)
                .setIgnoreSurroundingSpaces(true)
                .setIgnoreEmptyLines(false)
                .get()
                .parse(text);
        Iterator<CSVRecord> records = parser.iterator();
        return () -> next(parser, records);
    }

    private static @Nullable Row next(CSVParser parser, Iterator<CSVRecord> records) throws IOException {
        long line = parser.getCurrentLineNumber() + 1;
        try {
            for (; records.hasNext(); line = parser.getCurrentLineNumber() + 1) {
                Row row = new Row(line, records.next().toList());
                if (!row.isBlank()) {
                    return row;
                }
            }
            return null;
        } catch (UncheckedIOException failure) {
            if (failure.getCause() instanceof CSVException) {
                throw new BadTraceException(
                        "line " + line + " has a quoted field that is not closed, or has text after its closing quote");
            }
            throw new IOException(failure);
        }
    }
}
