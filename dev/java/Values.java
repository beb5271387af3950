import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import java.util.StringJoiner;

/** JDBC values to and from text. */
final class Values {
    private Values() {}

    /**
     * Reads a parameter spelled "kind:text". Parameters carry what Phoenix's literals cannot: NaN,
     * control characters, nanoseconds. An instant is given in seconds since 1970, and an array as
     * its element type and its elements, all joined by U+001F.
     */
    static Object parse(Connection connection, String parameter) throws SQLException {
        if (parameter == null) {
            return null;
        }
        String[] parts = parameter.split(":", 2);
        String text = parts[1];
        return switch (parts[0]) {
            case "string" -> text;
            case "boolean" -> Boolean.valueOf(text);
            case "int" -> Integer.valueOf(text);
            case "long" -> Long.valueOf(text);
            case "float" -> Float.valueOf(text);
            case "double" -> Double.valueOf(text);
            case "decimal" -> new BigDecimal(text);
            case "bytes" -> HexFormat.of().parseHex(text);
            case "date" -> new java.sql.Date(instant(text).toEpochMilli());
            case "timestamp" -> Timestamp.from(instant(text));
            case "array" -> parseArray(connection, text.split("\u001f"));
            default -> throw new IllegalArgumentException("unknown kind of parameter " + parts[0]);
        };
    }

    /** Spells a value so that PostgreSQL reads it back. */
    static String format(Object value) throws SQLException {
        if (value instanceof byte[] bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof BigDecimal number) {
            return number.toPlainString();
        } else if (value instanceof Timestamp timestamp) {
            return timestamp.toInstant().toString();
        } else if (value instanceof Date date) {
            return Instant.ofEpochMilli(date.getTime()).toString();
        } else if (value instanceof Array array) {
            return formatElements(array.getArray());
        }
        return value == null ? null : value.toString();
    }

    private static Array parseArray(Connection connection, String[] fields) throws SQLException {
        Object[] elements = new Object[fields.length - 1];
        for (int i = 0; i < elements.length; i++) {
            elements[i] = parse(connection, fields[i + 1]);
        }
        return connection.createArrayOf(fields[0], elements);
    }

    private static String formatElements(Object elements) throws SQLException {
        StringJoiner text = new StringJoiner(",", "{", "}");
        for (int i = 0; i < java.lang.reflect.Array.getLength(elements); i++) {
            String element = format(java.lang.reflect.Array.get(elements, i));
            text.add(element == null ? "NULL" : '"' + element.replaceAll("[\\\\\"]", "\\\\$0") + '"');
        }
        return text.toString();
    }

    private static Instant instant(String seconds) {
        BigDecimal[] parts = new BigDecimal(seconds).divideAndRemainder(BigDecimal.ONE);
        return Instant.ofEpochSecond(parts[0].longValue(), parts[1].movePointRight(9).longValue());
    }
}
