// Sample output. Each sample has a scene that makes daysync print it.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";

import { checkout, read } from "./checkout.mjs";
import { day } from "./project.mjs";

/** Leaves out what differs from run to run: numbers with their units, bars, and the padding around them. */
export const shapeOf = (text) => text
  .replace(/\x1b\[[\d;?]*[A-Za-z]|\r/g, "")
  .replace(/(\d+([.,:-]\d+)*(ms|[smhkM])?)+/g, "#")
  .replace(/\[=* *\]/g, "[]")
  .replace(/ +/g, " ").replace(/^ | $/gm, "").trim();

const shows = (output, sample) => `\n${shapeOf(output)}\n`.includes(`\n${shapeOf(sample)}\n`);

function expectShown(output, sample) {
  assert(shows(output, sample), `daysync does not print these lines. It printed:\n${output.slice(-3000)}`);
}

async function drift(project) {
  await project.run(`daysync run --date ${day}
    sqlite3 warehouse.db "update dw_user set name = 'Han' where uid = 2; delete from dw_user where uid = 7"`);
  return 1;
}

/** For a console block: what happens before its commands. Gives their exit status. */
export async function prepareConsole(project, sample) {
  if (/ differs from /.test(sample)) return drift(project);
  if (project.config) await project.run(`daysync run --date ${day}`);
  return 0;
}

async function outage(project, sample) {
  // The near end of a connection is a port that is ours, and on which nothing listens.
  const held = net.connect(project.world.webhook.address().port, "127.0.0.1");
  await once(held, "connect");
  const copies = Array.from({ length: 7 }, (_, i) => [`t${i}`, { kind: "full", from: `rds.t${i}`, to: `dw.t${i}` }]);
  project.write("daysync.yaml", JSON.stringify({
    connections: { rds: `mysql://sync@127.0.0.1:${held.localPort}/shop`, dw: "sqlite:warehouse.db" },
    alerts: { ops: { kind: "webhook", url: project.webhook } },
    nodes: { ...Object.fromEntries(copies), report: { kind: "shell", command: "true", after: "t0" } },
  }));
  await project.run(`daysync run --date ${day}`, 1).finally(() => held.destroy());
  assert.equal(project.alerts.length, 1);
  // An alert names its file unless that is the service's.
  const text = project.alerts[0].text.replace(/ -c \S+/, sample.match(/ -c \S+/)?.[0] ?? "");
  expectShown(text, sample.replace(/(?<=^daysync on )[^:]+/, os.hostname()));
}

async function progress(project, sample) {
  const define = (limit) => project.write("daysync.yaml", JSON.stringify({
    connections: { rds: { url: "sqlite:shop.db", ...limit }, dw: "sqlite:warehouse.db" },
    nodes: { orders: { kind: "full", from: "rds.t", to: "dw.t" }, users: { kind: "shell", command: "sleep 600" } },
  }));
  define({});
  await project.run(`sqlite3 shop.db 'create table t (id integer); insert into t values (1)'
    daysync run --date ${day} orders
    sqlite3 shop.db 'insert into t select value from generate_series(2, 200000)'
    sqlite3 state/history.db 'update runs set ended_at = started_at + 1800e6'`);
  define({ max_rate: "2000 rows/s" });
  const job = project.start(`exec script -qec 'stty cols 100 rows 24; exec daysync rerun --date ${day}' /dev/null`);
  const output = await project.watch(job, (text) => shows(text, sample));
  await project.run("daysync cancel --all");
  await job.ended;
  expectShown(output, sample);
}

/** No folder may include one whose arrow points at it. */
function arrows(_, sample) {
  const words = sample.trim().split(/\s+/);
  for (let i = 1; i < words.length; i += 2) {
    const [user, used] = words[i] === "->" ? [words[i - 1], words[i + 1]] : [words[i + 1], words[i - 1]];
    const includes = (from, to) => fs.globSync(path.join(from, "**/*.?pp"), { cwd: checkout })
      .some((file) => read(file).includes(`#include "${to}`));
    assert(includes(user, used) && !includes(used, user), `${user} must include ${used}, and not the reverse`);
  }
}

const scenes = [
  [/^daysync on .* cannot be reached/, outage],
  [/ ended, /, progress],
  [/^\w+\/( +(->|<-) +\w+\/)+$/, arrows],
];

export async function checkSample(project, sample) {
  const scene = scenes.find(([pattern]) => pattern.test(sample))?.[1];
  assert(scene, "nothing prints this sample: make it a ```console block that begins with `$ COMMAND`, or add a scene " +
    "to tests/manual/samples.mjs");
  await scene(project, sample);
}
