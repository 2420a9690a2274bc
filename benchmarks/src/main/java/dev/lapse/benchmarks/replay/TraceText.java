package dev.lapse.benchmarks.replay;

import static org.apache.commons.io.ByteOrderMark.UTF_16BE;
import static org.apache.commons.io.ByteOrderMark.UTF_16LE;
import static org.apache.commons.io.ByteOrderMark.UTF_32BE;
import static org.apache.commons.io.ByteOrderMark.UTF_32LE;
import static org.apache.commons.io.ByteOrderMark.UTF_8;

import com.google.common.base.Throwables;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.LineNumberReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Locale;
import org.apache.commons.compress.compressors.CompressorException;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/** Turns a trace's bytes into text, and words the faults of compression and encoding. */
final class TraceText {
    /** In characters. A log's lines have hundreds, or thousands if they hold values. */
    static final int LONGEST_LINE = 500_000;

    /** Enough to hold any first line, or to refuse it. */
    private static final int SAMPLE_CHARACTERS = LONGEST_LINE + 1;

    /**
     * Stands for bytes that cannot be decoded. A decoder that threw instead could not tell the line, and would refuse
     * a trace for a stray byte in a column that nobody reads. Unicode reserves this code point for internal use.
     */
    private static final String UNDECODABLE = "\uFFFF";

    final LineNumberReader reader;

    private final @Nullable String compression;
    private final Charset charset;

    /** The caller closes {@code source}. */
    TraceText(InputStream source, Charset charsetWithoutMark) throws IOException {
        InputStream bytes = new BufferedInputStream(source, 1 << 16);
        compression = compressionOf(bytes);
        try {
            BOMInputStream plain = BOMInputStream.builder()
                    .setInputStream(
                            compression == null
                                    ? bytes
                                    : new CompressorStreamFactory(/* decompressUntilEOF= */ true)
                                            .createCompressorInputStream(compression, bytes))
                    .setByteOrderMarks(UTF_8, UTF_16LE, UTF_16BE, UTF_32LE, UTF_32BE)
                    .get();
            charset = plain.hasBOM() ? Charset.forName(plain.getBOMCharsetName()) : charsetWithoutMark;
            reader = new LineNumberReader(new LineLimit(new InputStreamReader(
                    plain,
                    charset.newDecoder()
                            .onMalformedInput(CodingErrorAction.REPLACE)
                            .onUnmappableCharacter(CodingErrorAction.REPLACE)
                            .replaceWith(UNDECODABLE))));
        } catch (IOException failure) {
            throw unreadable(1, failure);
        }
    }

    /** Refuses a line before it can fill the heap. A {@link LineNumberReader} reads only through this one method. */
    private static final class LineLimit extends FilterReader {
        private long line = 1;
        private int length;
        private char last;

        LineLimit(Reader text) {
            super(text);
        }

        @Override
        public int read(char[] buffer, int offset, int most) throws IOException {
            int count = super.read(buffer, offset, most);
            for (int index = offset; index < offset + count; last = buffer[index++]) {
                if (buffer[index] == '\r' || buffer[index] == '\n') {
                    line += last == '\r' && buffer[index] == '\n' ? 0 : 1;
                    length = 0;
                } else if (++length > LONGEST_LINE) {
                    throw new BadTraceException(String.format(
                            Locale.ROOT,
                            "line %d is longer than the limit of %,d characters; a trace has one request on each line",
                            line,
                            LONGEST_LINE));
                }
            }
            return count;
        }
    }

    private static @Nullable String compressionOf(InputStream bytes) {
        try {
            String compression = CompressorStreamFactory.detect(bytes);
            // Plain text can start with the two bytes that mark a bare deflate stream.
            return compression.equals(CompressorStreamFactory.DEFLATE) ? null : compression;
        } catch (CompressorException notCompressed) {
            return null;
        }
    }

    /** Returns the first lines, and leaves them to be read again. */
    String sample() throws IOException {
        char[] buffer = new char[SAMPLE_CHARACTERS];
        // The reader drops the carriage return of a CRLF, so may pass two characters for each one that it returns.
        reader.mark(2 * buffer.length + 2);
        String sample = new String(buffer, 0, IOUtils.read(reader, buffer));
        reader.reset();
        int nul = sample.indexOf('\0');
        if (nul >= 0) {
            throw holdsNul(sample.substring(0, nul + 1).lines().count());
        }
        int lastBreak = sample.lastIndexOf('\n');
        return sample.length() == buffer.length && lastBreak > 0 ? sample.substring(0, lastBreak) : sample;
    }

    /** Refuses a value that was not decoded faithfully, as two different keys could then look the same. */
    void checkDecoded(String value, long line) throws BadTraceException {
        if (value.indexOf('\0') >= 0) {
            throw holdsNul(line);
        }
        if (value.contains(UNDECODABLE)) {
            throw new BadTraceException(
                    "line " + line + " is not " + charset + " text; name its encoding, as in --encoding windows-1252");
        }
    }

    /** Words a failure of {@link #reader}. */
    BadTraceException unreadable(IOException failure) {
        return unreadable(reader.getLineNumber() + 1L, failure);
    }

    private BadTraceException unreadable(long line, IOException failure) {
        Throwable cause = Throwables.getRootCause(failure);
        if (cause instanceof BadTraceException worded) {
            return worded;
        }
        String detail = cause instanceof EOFException ? "it ends too soon" : cause.getMessage();
        return new BadTraceException("cannot read from line " + line + " on: "
                + (compression == null
                        ? detail
                        : "the " + compression + " data is cut short or damaged (" + detail + ")"));
    }

    private static BadTraceException holdsNul(long line) {
        return new BadTraceException(
                "line " + line + " holds a NUL byte, so this is not a text file; unpack a zip or tar"
                        + " archive, save a spreadsheet as CSV, or give --encoding UTF-16LE for UTF-16 with no byte-order mark");
    }
}
