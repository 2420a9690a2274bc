package dev.lapse.benchmarks.replay;

import java.io.IOException;
import java.io.LineNumberReader;
import org.jspecify.annotations.Nullable;

/** A way to split text into rows and fields. */
interface RowFormat {
    /** Returns words that follow "read as". */
    String description();

    Rows rows(LineNumberReader text) throws IOException;

    /** The rows of one text. */
    interface Rows {
        /** Returns the next row that is not blank, or null at the end. */
        @Nullable
        Row next() throws IOException;
    }
}
