package bench;

import java.util.Locale;

/** The clients that are compared. */
enum Side {
  PHX_FDW,
  PHOENIX,
  HBASE;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
