// Flink in one process, in streaming mode. Each line of input is a statement. Each line of output
// has the milliseconds that it took and, for a query, the fields of its last row.

import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;

class Flink {
  // Each argument is a setting, as NAME=VALUE.
  public static void main(String[] settings) throws Exception {
    Configuration configuration = new Configuration();
    for (String setting : settings) configuration.setString(setting.split("=")[0], setting.split("=")[1]);
    TableEnvironment tables = TableEnvironment.create(
        EnvironmentSettings.newInstance().inStreamingMode().withConfiguration(configuration).build());

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String sql; (sql = input.readLine()) != null;) {
      long start = System.nanoTime();
      TableResult result = tables.executeSql(sql);
      Row last = new Row(0);
      if (sql.startsWith("SELECT")) {
        for (var rows = result.collect(); rows.hasNext();) last = rows.next();
      } else {
        result.await();
      }
      StringBuilder line = new StringBuilder("[" + (System.nanoTime() - start) / 1e6);
      for (int field = 0; field < last.getArity(); field++) line.append(",").append(last.getField(field));
      System.out.println(line + "]");
    }
    System.exit(0);
  }
}
