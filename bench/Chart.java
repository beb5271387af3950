package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The headline workloads' speed over Phoenix's driver, as bars in an SVG. */
final class Chart {
  private record Bar(String workload, String label) {}

  private static final List<Bar> HEADLINES =
      List.of(
          new Bar("scan", "Full scan"),
          new Bar("lookups", "Key lookups"),
          new Bar("ranges", "Key ranges"),
          new Bar("join", "Join of 10,000 keys"),
          new Bar("filter", "Filter"),
          new Bar("count", "count(*)"),
          new Bar("upserts", "Bulk upserts"));

  private static final String TITLE = "Speed of phx_fdw relative to Phoenix’s JDBC driver";

  // There is no background, so these must show on both white and black.
  private static final String INK = "#777777";
  private static final String FILL = "#3b82d6";

  private static final int WIDTH = 560;
  private static final int LEFT = 160;
  private static final int LONGEST = 340;
  private static final int TOP = 40;
  private static final int PITCH = 28;
  private static final int THICKNESS = 18;
  private static final int FIGURE_WIDTH = 44;

  private final Map<String, Double> speeds = new HashMap<>();

  /** Ignores other workloads, and one that a side did not run. */
  void add(String workload, double speed) {
    if (!Double.isNaN(speed) && HEADLINES.stream().anyMatch(bar -> bar.workload.equals(workload))) {
      speeds.put(workload, speed);
    }
  }

  boolean isEmpty() {
    return speeds.isEmpty();
  }

  void write(Path file) throws IOException {
    double unit = LONGEST / Math.max(Collections.max(speeds.values()), 1);
    double par = LEFT + unit;
    StringBuilder body = new StringBuilder();
    int y = TOP;
    for (Bar bar : HEADLINES) {
      Double speed = speeds.get(bar.workload);
      if (speed == null) {
        continue;
      }
      double end = LEFT + speed * unit;
      // The line at 1× must not cross the figure.
      double figure = (end < par && end + FIGURE_WIDTH > par ? par : end) + 6;
      body.append(text(LEFT - 10, y + 14, "end", "normal", bar.label))
          .append("  <rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n"
              .formatted(LEFT, y, end - LEFT, THICKNESS, FILL))
          .append(text(figure, y + 14, "start", "bold", "%.1f×".formatted(speed)));
      y += PITCH;
    }
    body.append("  <path d=\"M%.1f %dV%d\" stroke=\"#e8830c\" stroke-width=\"2\"/>\n".formatted(par, TOP - 6, y))
        .append(text(par, y + 16, "middle", "normal", "Phoenix = 1×"))
        .append(text(WIDTH / 2.0, 20, "middle", "bold", TITLE));
    Files.writeString(
        file,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" role="img"
             font-family="Helvetica, Arial, sans-serif" font-size="14" fill="%3$s">
          <title>%4$s</title>
        %5$s</svg>
        """
            .formatted(WIDTH, y + 26, INK, TITLE, body));
  }

  private static String text(double x, int y, String anchor, String weight, String words) {
    return "  <text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\" font-weight=\"%s\">%s</text>\n"
        .formatted(x, y, anchor, weight, words);
  }
}
