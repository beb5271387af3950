package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One of TPC-H's questions, in the words of each system. */
record TpchQuery(int number, String title, String postgres, String phoenix) {
  private static final int COUNT = 22;
  private static final Pattern ENTRY = Pattern.compile("^-- (\\d+: .*)\\n([^;]*);", Pattern.MULTILINE);

  static List<TpchQuery> all() throws IOException {
    List<MatchResult> postgres = read("postgres.sql");
    List<MatchResult> phoenix = read("phoenix.sql");
    return IntStream.range(0, COUNT)
        .mapToObj(i -> new TpchQuery(i + 1, postgres.get(i).group(1), postgres.get(i).group(2), phoenix.get(i).group(2)))
        .toList();
  }

  private static List<MatchResult> read(String file) throws IOException {
    List<MatchResult> entries = ENTRY.matcher(Files.readString(Script.path("bench/tpch/" + file))).results().toList();
    if (entries.size() != COUNT) {
      throw new IllegalStateException(file + " has " + entries.size() + " queries instead of " + COUNT);
    }
    return entries;
  }
}
