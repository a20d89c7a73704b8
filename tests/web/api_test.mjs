// The commands and endpoints that the page and Prometheus read.

import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";
import { day, eventually, gated, shell, withProject } from "./project.mjs";

const copy = { kind: "full", from: "shop.users", to: "dw.users", partition: "ds=${bizdate}" };
const connections = { shop: "sqlite:shop.db", dw: "sqlite:dw.db" };
const threeUsers = "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1), (2), (3);";
const keys = (reply) => reply.instances.map(({ node, bizdate }) => `${node} ${bizdate}`);

test("the grid has a letter for each node and date, and what is unfinished out of sight", () =>
  withProject(async (project) => {
    project.sql("shop.db", threeUsers);
    project.define(
      {
        users: copy,
        flaky: shell("[ $DAYSYNC_BIZDATE != 20161112 ]"),
        below: shell("true", { after: "flaky" }),
        setup: shell("true", { schedule: "once" }),
        parked: shell("true", { recurrence: "paused" }),
      },
      { connections },
    );
    await project.start();
    await project.call("run", { date: "20161112", to: day });

    const grid = await project.call("grid", { days: 4 });
    assert.deepEqual(grid.dates, ["20161111", "20161112", "20161113", day]);
    assert.deepEqual(Object.fromEntries(grid.nodes.map((row) => [row.node, row.states])), {
      users: ".sss",
      flaky: ".fss",
      below: ".wss",
      setup: ".s..",
      parked: ".hhh",
    });
    assert.deepEqual(grid.nodes[0], { node: "users", kind: "full", recurrence: "normal", rows: 3, states: ".sss" });
    assert.deepEqual(
      [..."fwh"].map((letter) => grid.legend[letter]),
      ["failed", "waiting", "held"],
    );

    const [flaky, setup] = (await project.call("grid", { date: day, to: day, nodes: ["setup", "flaky"] })).nodes;
    assert.deepEqual([flaky.states, flaky.unfinished], ["s", { bizdate: "20161112", state: "failed" }]);
    assert.deepEqual([setup.states, setup.once], [".", { bizdate: "20161112", state: "succeeded" }]);
    for (const wrong of [
      { days: 367 },
      { date: day, to: "20161113" },
      { date: "20100101", to: day },
      { nodes: ["user"] },
    ]) {
      assert.equal((await project.call("grid", wrong)).error.code, "usage", JSON.stringify(wrong));
    }
  }));

test("a preview names what the rerun then runs, and changes nothing", () =>
  withProject(async (project) => {
    project.define({
      top: shell("true"),
      middle: shell("true", { after: "top", after_previous: "middle" }),
      bottom: shell("true", { after: "middle" }),
    });
    await project.start();
    await project.call("run", { date: "20161113", to: day });
    assert.deepEqual(
      (await project.call("dag")).nodes.map((node) => node.parents),
      [[], [0], [1]],
    );

    const request = { nodes: ["middle"], date: "20161113" };
    const before = project.sql("state/history.db", ".dump");
    const whole = keys(await project.call("rerun-preview", request));
    const only = keys(await project.call("rerun-preview", { ...request, only: true }));
    assert.equal(project.sql("state/history.db", ".dump"), before);
    assert.deepEqual(whole, ["middle 20161113", "bottom 20161113", "middle 20161114", "bottom 20161114"]);
    assert.deepEqual(keys(await project.call("rerun", request)), whole);
    assert.deepEqual(keys(await project.call("rerun", { ...request, only: true })), only);
  }));

test("a preview of all that failed names what the rerun then runs, on every date", () =>
  withProject(async (project) => {
    project.define({
      top: shell("[ -e mended ] || [ $DAYSYNC_BIZDATE = 20161112 ]"),
      sum: shell("true", { after: "top", after_previous: "sum" }),
      apart: shell("true"),
    });
    await project.start();
    await project.call("run", { date: "20161112", to: "20161113" });
    project.write("mended");
    await project.call("run", { date: day });
    const preview = keys(await project.call("rerun-preview", { failed: true }));
    assert.deepEqual(preview, ["top 20161113", "sum 20161113", "sum 20161114"]);
    assert.deepEqual(keys(await project.call("rerun", { failed: true })), preview);
  }));

test("events follow runs, and an idle daemon sleeps though a client listens", () =>
  withProject(async (project) => {
    project.define({ slow: gated });
    await project.start();
    const stream = await project.open(project.onWeb("/v1/events"));
    assert.equal(stream.headers["content-type"], "text/event-stream");
    let text = "";
    stream.on("data", (more) => (text += more));
    const events = () =>
      text
        .split("\n\n")
        .slice(0, -1)
        .map((event) => JSON.parse(event.replace(/^data: /, "")));
    const running = () =>
      events()
        .pop()
        .running.map((run) => run.node);
    await eventually(() => assert.deepEqual(running(), []));
    await project.call("run", { date: day, wait: false });
    await eventually(() => assert.deepEqual(running(), ["slow"]));
    project.write("go");
    await eventually(() => assert.deepEqual(running(), []));
    assert.notEqual(events().pop().revision, events()[0].revision);

    // Asio has the one timerfd on the steady clock, and leaves it armed for a time limit that was called off. That
    // runs out, but polling would keep the next wake-up near for ever.
    const infos = `/proc/${project.daemon.pid}/fdinfo`;
    await eventually(() => {
      const timers = fs.readdirSync(infos).map((name) => fs.readFileSync(`${infos}/${name}`, "utf8"));
      const [, seconds] = timers.join("").match(/clockid: 1\n[^]*?it_value: \((\d+),/);
      assert(Number(seconds) >= 3, `it wakes in ${seconds} s`);
    });
  }));

// Holds the text to the grammar of format 0.0.4, and gives the samples by name and labels.
function parseMetrics(text) {
  const label = String.raw`[a-zA-Z_]\w*="(?:[^"\\\n]|\\[\\"n])*"`;
  const sample = new RegExp(
    String.raw`^(([a-z_]+)(?:\{${label}(?:,${label})*\})?) (\+Inf|-?\d+(?:\.\d+)?(?:e[+-]\d+)?)$`,
  );
  const samples = new Map();
  const families = [];
  assert(text.endsWith("\n"));
  for (const line of text.slice(0, -1).split("\n")) {
    if (/^# HELP [a-z_]+ [^\\]+$/.test(line)) continue;
    const [, family] = line.match(/^# TYPE ([a-z_]+) (?:gauge|counter|histogram)$/) ?? [];
    if (family) {
      assert(!families.includes(family), line);
      families.push(family);
      continue;
    }
    const [, key, name, value] = line.match(sample) ?? assert.fail(line);
    assert.equal(name.replace(/_(bucket|sum|count)$/, ""), families.at(-1), line);
    assert(!samples.has(key), line);
    samples.set(key.replace(/^daysync_/, ""), Number(value.replace("Inf", "Infinity")));
  }
  return samples;
}

test("metrics give each node's freshness, state, rows and duration", () =>
  withProject(async (project) => {
    project.sql("shop.db", threeUsers);
    project.define({ users: copy, 'a"b\\用户': shell("false") }, { connections, web: 0 });
    await project.start();
    const began = Date.now() / 1000;
    await project.call("run", { date: "20161113" });
    project.sql("shop.db", "DROP TABLE users");
    await project.call("run", { date: day, nodes: ["users"] });

    const reply = await project.fetch(project.onWeb("/metrics"));
    assert.equal(reply.headers["content-type"], "text/plain; version=0.0.4; charset=utf-8");
    const samples = parseMetrics(reply.text);
    const odd = String.raw`node="a\"b\\用户"`;
    const [success] = (await project.call("history", { nodes: ["users"], date: "20161113" })).runs;
    for (const [key, value] of Object.entries({
      'node_info{node="users",kind="full",recurrence="normal"}': 1,
      'node_state{node="users",state="failed"}': 1,
      'node_failed_dates{node="users"}': 1,
      'node_open_dates{node="users"}': 0,
      'node_rows{node="users"}': 3,
      'node_duration_seconds{node="users"}': success.seconds,
      [`node_freshness_seconds{${odd}}`]: Infinity,
      [`node_last_success_timestamp_seconds{${odd}}`]: undefined,
      'runs_total{outcome="succeeded"}': 1,
      'runs_total{outcome="failed"}': 2,
      'run_duration_seconds_bucket{le="14400"}': 3,
      run_duration_seconds_count: 3,
      rows_total: 3,
    }))
      assert.equal(samples.get(key), value, key);
    const duringTheTest = (time) => assert(time >= began - 1 && time <= Date.now() / 1000 + 1, String(time));
    duringTheTest(samples.get('node_freshness_seconds{node="users"}') + Date.parse("2016-11-14") / 1000);
    duringTheTest(samples.get('node_last_success_timestamp_seconds{node="users"}'));

    const manual = fs.readFileSync(new URL("../../docs/web.md", import.meta.url), "utf8");
    for (const [, name] of reply.text.matchAll(/^# TYPE daysync_(\w+)/gm)) assert(manual.includes(`\`${name}\``), name);

    const local = parseMetrics((await project.fetch(project.onSocket("/metrics"))).text);
    assert.deepEqual([...local.keys()], [...samples.keys()]);
  }));
