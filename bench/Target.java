package bench;

import java.text.DecimalFormat;
import java.util.function.DoubleBinaryOperator;

/**
 * What phx_fdw should achieve.
 *
 * @param margin from phx_fdw's and the peer's milliseconds: negative when missed, NaN when unknown
 */
record Target(String text, DoubleBinaryOperator margin) {
  static final Target NONE = new Target("", (ours, phoenix) -> Double.NaN);

  static Target timesPhoenix(double ratio) {
    return new Target(
        new DecimalFormat("0.#").format(ratio) + "× Phoenix", (ours, phoenix) -> phoenix / ours - ratio);
  }

  static Target timesFaster(int ratio) {
    return new Target(ratio == 1 ? "faster" : ratio + "× as fast", (ours, peer) -> peer / ours - ratio);
  }

  static Target atMostTimes(double ratio) {
    return new Target("at most " + ratio + "× the time", (ours, peer) -> ratio - ours / peer);
  }

  static Target underMillis(int millis) {
    return new Target("under " + millis + " ms", (ours, phoenix) -> millis - ours);
  }

  String judge(double ours, double phoenix) {
    double left = margin.applyAsDouble(ours, phoenix);
    return Double.isNaN(left) ? text : text + verdict(left >= 0);
  }

  static String verdict(boolean met) {
    return met ? ": met" : ": **missed**";
  }
}
