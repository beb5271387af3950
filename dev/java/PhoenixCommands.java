import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One client's statements, run through Phoenix's thick JDBC driver. */
final class PhoenixCommands implements AutoCloseable {
    /** Strings, quoted names and comments are matched whole, so that their semicolons end nothing. */
    private static final Pattern TOKEN = Pattern.compile(
            "'(?:[^'\\\\]++|\\\\.)*+'|\"[^\"]*+\"|(?<comment>--[^\n]*+|/\\*(?!\\+).*?\\*/)|(?<end>;|\\z)",
            Pattern.DOTALL);

    /** Phoenix limits how much one commit may hold. */
    private static final int ROWS_PER_COMMIT = 2000;

    private final String url;
    private final Wire wire;
    private final Properties properties = new Properties();
    private Connection connection;

    PhoenixCommands(String url, Wire wire) {
        this.url = url;
        this.wire = wire;
    }

    /** Runs what follows as the given tenant, or globally for null. */
    void become(String tenant) throws SQLException {
        close();
        properties.compute("TenantId", (key, old) -> tenant);
    }

    /** Runs and commits each statement in turn, up to the first error. */
    void script(String text) throws SQLException, IOException {
        for (String sql : statements(text)) {
            try (Statement statement = connection(true).createStatement()) {
                if (statement.execute(sql)) {
                    send(statement.getResultSet());
                }
            } catch (SQLException | RuntimeException e) {
                throw new SQLException(e.getMessage() + "\nin: " + sql, e);
            }
        }
    }

    /** Runs one statement for as many rows as there are parameters for; see {@link Values#parse}. */
    void batch(String sql, List<String> parameters) throws SQLException {
        Connection manual = connection(false);
        try (PreparedStatement statement = manual.prepareStatement(sql)) {
            int width = (int) sql.chars().filter(c -> c == '?').count();
            for (int row = 0; row * width < parameters.size(); row++) {
                for (int i = 0; i < width; i++) {
                    statement.setObject(i + 1, Values.parse(manual, parameters.get(row * width + i)));
                }
                statement.executeUpdate();
                if ((row + 1) % ROWS_PER_COMMIT == 0) {
                    manual.commit();
                }
            }
            manual.commit();
        } finally {
            manual.rollback();
        }
    }

    @Override
    public void close() throws SQLException {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private Connection connection(boolean autoCommit) throws SQLException {
        if (connection == null) {
            connection = DriverManager.getConnection(url, properties);
        }
        connection.setAutoCommit(autoCommit);
        return connection;
    }

    private void send(ResultSet rows) throws SQLException, IOException {
        ResultSetMetaData columns = rows.getMetaData();
        List<String> fields = new ArrayList<>();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
            fields.add(columns.getColumnLabel(i));
        }
        wire.write("columns", fields);
        while (rows.next()) {
            for (int i = 0; i < fields.size(); i++) {
                fields.set(i, Values.format(rows.getObject(i + 1)));
            }
            wire.write("row", fields);
        }
    }

    private static List<String> statements(String script) {
        List<String> statements = new ArrayList<>();
        StringBuilder current = new StringBuilder();
        Matcher token = TOKEN.matcher(script);
        while (token.find()) {
            boolean end = token.group("end") != null;
            token.appendReplacement(current, end || token.group("comment") != null ? " " : "$0");
            if (end) {
                statements.add(current.toString().strip());
                current.setLength(0);
            }
        }
        statements.removeIf(String::isEmpty);
        return statements;
    }
}
