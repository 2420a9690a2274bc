package dev.lapse.benchmarks.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lapse.benchmarks.harness.Zipf;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.io.input.BOMInputStream;

/** A sequence of requests, with the keys numbered from 0. */
final class Trace {
    private static final int LINES_PER_PROGRESS = 10_000_000;

    final String name;
    final int[] requests;
    final long distinctKeys;

    private Trace(String name, int[] requests, long distinctKeys) {
        this.name = name;
        this.requests = requests;
        this.distinctKeys = distinctKeys;
    }

    static Trace zipf(int keys, int requests) {
        return of("Zipf 0.99", Zipf.ranks(keys, requests));
    }

    static Trace of(String name, int... requests) {
        return new Trace(name, requests, IntStream.of(requests).distinct().count());
    }

    /** Reads one key from each line that is not blank. The exception's message is written for the user. */
    static Trace read(Path file, Consumer<String> progress) throws IOException {
        try (InputStream bytes = Files.newInputStream(file)) {
            boolean gzipped = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
            InputStream text = BOMInputStream.builder()
                    .setInputStream(gzipped ? new GZIPInputStream(bytes) : bytes)
                    .get();
            return parse(file, new BufferedReader(new InputStreamReader(text, UTF_8.newDecoder())), progress);
        } catch (IOException failure) {
            throw new IOException(file + ": " + describe(failure), failure);
        }
    }

    private static Trace parse(Path file, BufferedReader lines, Consumer<String> progress) throws IOException {
        Map<String, Integer> numbers = new HashMap<>();
        IntStream.Builder requests = IntStream.builder();
        long lineNumber = 0;
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (++lineNumber % LINES_PER_PROGRESS == 0) {
                progress.accept("read " + lineNumber / 1_000_000 + " million lines");
            }
            if (line.indexOf('\0') >= 0) {
                throw new IOException("line " + lineNumber + " holds a NUL byte; a trace is UTF-8 text");
            }
            if (!line.isBlank()) {
                requests.add(numbers.computeIfAbsent(line.strip(), key -> numbers.size()));
            }
        }
        if (numbers.isEmpty()) {
            throw new IOException("holds no keys; a trace has one on each line");
        }
        return new Trace(String.valueOf(file.getFileName()), requests.build().toArray(), numbers.size());
    }

    private static String describe(IOException failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file";
        } else if (failure instanceof AccessDeniedException) {
            return "permission denied";
        } else if (failure instanceof CharacterCodingException) {
            return "not UTF-8 text (the name of a gzipped trace must end in .gz)";
        } else if (failure instanceof EOFException) {
            return "the gzip file is empty or cut short";
        } else if (failure instanceof ZipException) {
            return "not a sound gzip file (" + failure.getMessage() + ")";
        }
        return String.valueOf(failure.getMessage());
    }
}
