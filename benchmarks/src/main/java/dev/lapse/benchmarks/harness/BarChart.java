package dev.lapse.benchmarks.harness;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.labels.ItemLabelAnchor;
import org.jfree.chart.labels.ItemLabelPosition;
import org.jfree.chart.labels.StandardCategoryItemLabelGenerator;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.PlotOrientation;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.chart.ui.TextAnchor;
import org.jfree.data.category.DefaultCategoryDataset;

/** Groups of bars for ratios, with a line at 1. Only saving needs Java's graphics. */
public final class BarChart {
    /** Okabe and Ito's palette, for colour-blind readers. */
    static final int[] COLOURS = {0x0072B2, 0xD55E00, 0x009E73, 0x999999, 0x56B4E9, 0xE69F00, 0xCC79A7};

    private record Bar(String group, String series, double ratio) {}

    private final List<Bar> bars = new ArrayList<>();

    public void add(String group, String series, double ratio) {
        bars.add(new Bar(group, series, ratio));
    }

    /** Saves upright bars, for a few groups with many series. */
    public void save(Path file, String title) throws IOException {
        JFreeChart chart = draw(title, "0.0");
        int groups = chart.getCategoryPlot().getDataset().getColumnCount();
        ChartFiles.save(file, chart, Math.max(960, 80 * groups), 400);
    }

    /** Saves a row for each group, for many groups with a few series. */
    public void saveHorizontal(Path file, String title) throws IOException {
        JFreeChart chart = draw(title, "0.00");
        CategoryPlot plot = chart.getCategoryPlot();
        plot.setOrientation(PlotOrientation.HORIZONTAL);
        plot.getDomainAxis().setLowerMargin(0.01);
        plot.getDomainAxis().setUpperMargin(0.01);
        // The line at 1 must show even if every bar is shorter.
        plot.getRangeAxis().setUpperBound(Math.max(1.1, plot.getRangeAxis().getUpperBound()));
        plot.getRenderer()
                .setDefaultPositiveItemLabelPosition(
                        new ItemLabelPosition(ItemLabelAnchor.OUTSIDE3, TextAnchor.CENTER_LEFT));
        int groups = plot.getDataset().getColumnCount();
        ChartFiles.save(file, chart, 800, 110 + 6 * groups + 18 * bars.size());
    }

    private JFreeChart draw(String title, String labelFormat) {
        DefaultCategoryDataset data = new DefaultCategoryDataset();
        bars.forEach(bar -> data.addValue(bar.ratio, bar.series, bar.group));
        JFreeChart chart = ChartFactory.createBarChart(title, null, null, data);
        chart.getTitle().setFont(new Font(Font.SANS_SERIF, Font.BOLD, 16));
        CategoryPlot plot = chart.getCategoryPlot();
        plot.setBackgroundPaint(Color.WHITE);
        plot.addRangeMarker(new ValueMarker(1, Color.BLACK, new BasicStroke(1)));
        plot.getRangeAxis().setUpperMargin(0.1);
        plot.getDomainAxis().setMaximumCategoryLabelLines(3);
        BarRenderer renderer = (BarRenderer) plot.getRenderer();
        renderer.setBarPainter(new StandardBarPainter());
        renderer.setItemMargin(0);
        renderer.setDefaultItemLabelGenerator(new StandardCategoryItemLabelGenerator(
                "{2}", new DecimalFormat(labelFormat, DecimalFormatSymbols.getInstance(Locale.ROOT))));
        renderer.setDefaultItemLabelsVisible(true);
        for (int series = 0; series < COLOURS.length; series++) {
            renderer.setSeriesPaint(series, new Color(COLOURS[series]));
        }
        return chart;
    }
}
