import { shell } from "./project.mjs";

// Starts a daemon with 2,000 nodes and 30 nights of history: 1,600 sources, 380 nodes over four of them each, and 20
// reports. `ods_1234` failed on the last night. The history is written directly, as running it would take minutes.
export async function startCrowd(project) {
  const nodes = {};
  const some = (count, name) => Array.from({ length: count }, (_, index) => name(index));
  for (let i = 0; i < 1600; i++) nodes[`ods_${i}`] = shell("true");
  for (let i = 0; i < 380; i++) nodes[`dwd_${i}`] = shell("true", { after: some(4, (k) => `ods_${i * 4 + k}`) });
  for (let i = 0; i < 20; i++)
    nodes[`report_${i}`] = shell("true", { after: some(21, (k) => `dwd_${(i * 19 + k) % 380}`) });
  nodes.ods_1234.command = "echo no such table; exit 1";
  project.define(nodes);
  project.daysync(["run", "--date", "20161114", "ods_0"]);
  project.sql(
    "state/history.db",
    `
    CREATE TEMP TABLE copies AS
      SELECT instances.*, names.value AS new_node, back.value AS back
      FROM instances, json_each('${JSON.stringify(Object.keys(nodes))}') AS names, generate_series(0, 29) AS back;
    UPDATE copies SET node = new_node, day = day - back, row_count = rowid * 7919 % 1000000;
    DELETE FROM copies WHERE back = 0 AND node IN ('ods_1234', 'dwd_308', 'report_16');
    ALTER TABLE copies DROP new_node;
    ALTER TABLE copies DROP back;
    REPLACE INTO instances SELECT * FROM copies;`,
  );
  await project.start();
  await project.call("run", { date: "20161114", nodes: ["report_16"] });
}
