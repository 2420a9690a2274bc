package dev.lapse.benchmarks.harness;

import java.awt.Dimension;
import java.awt.Rectangle;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.batik.svggen.SVGGraphics2D;
import org.apache.commons.io.FilenameUtils;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.w3c.dom.Document;

/** Saves a chart in the format that the file's name asks for. */
public final class ChartFiles {
    private ChartFiles() {}

    /** Tells whether the name asks for a format that can be saved. A name with no extension gets a PNG. */
    public static boolean canSave(Path file) {
        return List.of("png", "svg", "").contains(extension(file));
    }

    static void save(Path file, JFreeChart chart, int width, int height) throws IOException {
        if (!extension(file).equals("svg")) {
            ChartUtils.saveChartAsPNG(file.toFile(), chart, width, height);
            return;
        }
        SVGGraphics2D graphics = new SVGGraphics2D(newDocument());
        graphics.setSVGCanvasSize(new Dimension(width, height));
        chart.draw(graphics, new Rectangle(width, height));
        try (Writer out = Files.newBufferedWriter(file)) {
            graphics.stream(out);
        }
    }

    private static String extension(Path file) {
        return FilenameUtils.getExtension(file.toString()).toLowerCase(Locale.ROOT);
    }

    private static Document newDocument() {
        try {
            return DocumentBuilderFactory.newDefaultNSInstance()
                    .newDocumentBuilder()
                    .newDocument();
        } catch (ParserConfigurationException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
