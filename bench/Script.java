package bench;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/** The checkout's files and scripts. */
final class Script {
  static Path path(String name) {
    return Path.of(System.getenv("PHX_ROOT"), name);
  }

  static Process launch(String... command) throws IOException {
    command[0] = path(command[0]).toString();
    return new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
  }

  /** Runs it to its end, and returns the line that it prints. */
  static String ask(String... command) throws Exception {
    Process script = launch(command);
    String line = script.inputReader().readLine();
    if (script.waitFor() != 0) {
      throw new IllegalStateException(String.join(" ", command) + " failed");
    }
    return line;
  }
}
