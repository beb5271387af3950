package bench;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Persons and their phones, in four regions, and the connection that reads them. */
record People(SqlClient client, String person, String phone) {
  static final int PERSONS = Scale.of(200_000);
  static final int PHONES_EACH = 5;

  private static final String PERSON_COLUMNS = "person_id char(16) %s, name varchar(64)";
  private static final String PHONE_COLUMNS =
      "person_id char(16) %1$s, phone_id char(4) %1$s, number char(16), phone_type char(8)";
  private static final List<String> TYPES = List.of("personal", "business", "roadside");
  private static final int ROWS_PER_COMMIT = 5_000;

  private People(SqlClient client, String kind) {
    this(client, "BENCH.%s_PERSON_%d".formatted(kind, PERSONS), "BENCH.%s_PHONE_%d".formatted(kind, PERSONS));
  }

  static String id(int person) {
    return "P%015d".formatted(person);
  }

  static People inPhoenix() throws Exception {
    People people = new People(new PhoenixClient(Orders.MILLION), "PHOENIX");
    people.loadPhoenix(people.person, PERSON_COLUMNS, "person_id", persons());
    people.loadPhoenix(people.phone, PHONE_COLUMNS, "person_id, phone_id", phones());
    return people;
  }

  static People inSeparateTables() throws Exception {
    PostgresClient client = new PostgresClient(Orders.MILLION);
    People people = new People(client, "SEPARATE");
    people.define("hbase_table '" + people.phone + "'");
    Storage.loadOnce(people.person, () -> loadPlain(client, people.person, persons()));
    Storage.loadOnce(people.phone, () -> loadPlain(client, people.phone, phones()));
    return people;
  }

  static People inGroup() throws Exception {
    PostgresClient client = new PostgresClient(Orders.MILLION);
    People people = new People(client, "GROUP");
    people.define("parent '" + people.person.substring("BENCH.".length()).toLowerCase() + "'");
    Storage.loadOnce(
        people.person,
        () -> {
          loadPlain(client, people.person, persons());
          client.run("SELECT phx_create_table('" + people.phone + "')");
          client.copy(people.phone, phones());
        });
    return people;
  }

  private static Stream<List<String>> persons() {
    return IntStream.range(0, PERSONS).mapToObj(n -> List.of(id(n), "Person number " + n));
  }

  private static Stream<List<String>> phones() {
    return IntStream.range(0, PERSONS * PHONES_EACH)
        .mapToObj(
            n ->
                List.of(
                    id(n / PHONES_EACH),
                    "%04d".formatted(n % PHONES_EACH),
                    "+%015d".formatted(n * 7919L),
                    TYPES.get(n % TYPES.size())));
  }

  private static List<String> splitPoints() {
    return IntStream.range(1, Orders.REGIONS).mapToObj(n -> id(n * PERSONS / Orders.REGIONS)).toList();
  }

  private void define(String placeOfPhones) throws SQLException {
    String byBytes = "COLLATE \"C\"";
    client.run(
        """
        CREATE FOREIGN TABLE %1$s (%2$s)
          SERVER hbase OPTIONS (hbase_table '%1$s', family 'p', primary_key 'person_id');
        CREATE FOREIGN TABLE %3$s (%4$s)
          SERVER hbase OPTIONS (%5$s, family 'ph', primary_key 'person_id, phone_id')"""
            .formatted(
                person, PERSON_COLUMNS.formatted(byBytes), phone, PHONE_COLUMNS.formatted(byBytes), placeOfPhones));
  }

  private static void loadPlain(PostgresClient client, String name, Stream<List<String>> rows) throws Exception {
    client.createPlainTable(name, splitPoints());
    client.copy(name, rows);
  }

  private void loadPhoenix(String name, String columns, String key, Stream<List<String>> rows) throws Exception {
    Storage.loadOnce(
        name,
        () -> {
          client.run("DROP TABLE IF EXISTS " + name);
          client.run(
              "CREATE TABLE %s (%s, CONSTRAINT pk PRIMARY KEY (%s)) SPLIT ON ('%s')"
                  .formatted(name, columns.formatted("NOT NULL"), key, String.join("', '", splitPoints())));
          client.connection.setAutoCommit(false);
          int count = 0;
          for (List<String> row : (Iterable<List<String>>) rows::iterator) {
            client.execute("UPSERT INTO " + name + " VALUES (?" + ", ?".repeat(row.size() - 1) + ")", row.toArray());
            if (++count % ROWS_PER_COMMIT == 0) {
              client.connection.commit();
            }
          }
          client.connection.commit();
          client.connection.setAutoCommit(true);
        });
  }

  /** The text has {person}, {phone} and perhaps {hint}. */
  String sql(String text, String hint) {
    return text.replace("{person}", person).replace("{phone}", phone).replace("{hint}", hint);
  }

  PreparedStatement prepare(String text, String hint) throws SQLException {
    return client.prepare(sql(text, hint));
  }
}
