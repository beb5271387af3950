import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Lines of fields in the text format of PostgreSQL's COPY, which bash and psql both handle. */
final class Wire {
    private static final String NULL = "\\N";
    private static final String SPECIAL = "\\\t\n\r";
    private static final String ESCAPED = "\\tnr";

    private final BufferedReader in;
    private final Writer out;

    Wire(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        in = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
        out = new BufferedWriter(new OutputStreamWriter(socket.getOutputStream(), StandardCharsets.UTF_8));
    }

    /** Returns null once the client has hung up. */
    List<String> read() throws IOException {
        String line = in.readLine();
        if (line == null) {
            return null;
        }
        List<String> fields = new ArrayList<>();
        for (String field : line.split("\t", -1)) {
            fields.add(field.equals(NULL) ? null : unescape(field));
        }
        return fields;
    }

    void write(String kind, List<String> fields) throws IOException {
        out.write(kind);
        for (String field : fields) {
            out.write('\t');
            out.write(field == null ? NULL : escape(field));
        }
        out.write('\n');
    }

    /** Ends an answer, as a success if there is no error. */
    void finish(String error) throws IOException {
        write(error == null ? "ok" : "error", error == null ? List.of() : List.of(error));
        out.flush();
    }

    private static String escape(String field) {
        StringBuilder text = new StringBuilder();
        for (char c : field.toCharArray()) {
            int special = SPECIAL.indexOf(c);
            if (special < 0) {
                text.append(c);
            } else {
                text.append('\\').append(ESCAPED.charAt(special));
            }
        }
        return text.toString();
    }

    private static String unescape(String field) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < field.length(); i++) {
            char c = field.charAt(i);
            text.append(c == '\\' ? SPECIAL.charAt(ESCAPED.indexOf(field.charAt(++i))) : c);
        }
        return text.toString();
    }
}
