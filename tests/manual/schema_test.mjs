// A real validator with etc/daysync.schema.json must agree with `daysync check`. tests/config compares their keys.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";

import { binary, read, validate } from "./checkout.mjs";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "daysync-schema-"));
after(() => fs.rmSync(folder, { recursive: true }));

const connections = "connections: {rds: 'mysql://sync@127.0.0.1/shop', dw: 'sqlite:dw.db'}\n";
const node = (keys) => `${connections}nodes:\n  n: {${keys}}\n`;
const copy = (keys, kind = "full") => node(`kind: ${kind}, from: rds.t, to: dw.t, ${keys}`);
const server = (keys) => `connections: {rds: {url: 'mysql://sync@127.0.0.1/shop', ${keys}}}\n`;
const alert = (keys) => `alerts: {ops: {${keys}}}\n`;
const each = (make, key, values) => values.split(" | ").map((value) => make(`${key}: ${value}`));
const top = (keys) => `${keys}\n`;
const defaults = (keys) => `${connections}defaults: {${keys}}\n`;

const included = "x-own: 1\ncatch_up: 3\nparams: {a: 1}\ndefaults: {kind: shell}\nnodes: {m: {command: 'true'}}\n";
fs.writeFileSync(path.join(folder, "more.yaml"), included);
fs.writeFileSync(path.join(folder, "script.sql"), "select 1");

function check(text) {
  fs.writeFileSync(path.join(folder, "daysync.yaml"), text);
  return spawnSync(binary, ["check", "-c", "daysync.yaml"], { cwd: folder, encoding: "utf8" });
}

/** @param {string[]} texts @param {boolean} right */
function expectBoth(texts, right) {
  const disagreements = validate(texts).flatMap(({ errors, errorsInYaml11 }, i) => {
    const { status, stderr } = check(texts[i]);
    const agree = status === (right ? 0 : 2) && [errors, errorsInYaml11].every((found) => right === !found.length);
    return agree ? [] : [`${texts[i]}check exits ${status}: ${stderr}\nthe schema: ${errors}\nas 1.1: ${errorsInYaml11}`];
  });
  assert(!disagreements.length, disagreements.join("\n\n"));
}

test("the project's files pass", () => {
  const service = read("etc/daysync.yaml").replaceAll("/var/lib/daysync", folder);
  const uncommented = service.replace(/^#(?=[a-z]| {2}(?! ))|^#(?= {4}\S)/gm, "");
  assert.match(uncommented, /^nodes:/m);
  expectBoth([read("etc/example/daysync.yaml"), service, uncommented], true);
});

test("the forms that people type pass", () => {
  expectBoth([
    "", "# nothing yet\n", "nodes:\nconnections:\ndefaults:\nparams:\nalerts:\n", included,
    `\uFEFF${copy("key: id").replaceAll("\n", "\r\n")}`,
    `x-copy: &copy {kind: full, from: rds.t}\nx-days: &days 3\n${node("<<: *copy, to: dw.t, catch_up: *days")}`,
    `${connections}nodes: {用户: {kind: shell, command: true}, 2016: {kind: shell, command: 1, after: 用户}}\n`,
    `defaults: {kind: sql, connection: dw}\n${node("file: script.sql")}`,
    `defaults: {connection: dw, streams: 2}\n${node("kind: SQL, sql: select 1, reads: []")}`,
    node("kind: merge, from: dw.a, to: dw.b, key: [id, no], version: 2, after_previous: n"),
    node("kind: Mirror, from: [rds.a*, rds.b], exclude: tmp_*, cursor: auto, to: 'dw.ods_${table}'"),
    node("kind: full, from: [rds], query: select 1, to: dw.t"),
    copy("cursor: at, first_run: History", "' incremental'"),
    ...each(top, "include", "more.yaml | [more.yaml, 'none/*.yaml'] | []"),
    ...each(top, "workers", "1 | '8' | 08 | 1000"),
    ...each(top, "retention", "30 | 30d | '30 d' | forever | Forever"),
    ...each(top, "params", "{a: 1, b: '', c: no, d: 2016-11-14, e: 1.5}"),
    ...each(top, "web", "on | Off | true | no | 7411 | '[::1]:7411' | {} | {listen: 0, hosts: a.test, token_env: T}"),
    ...each(server, "tls", "off | false | No | disable | DISABLED | allow | preferred | Required | VERIFY_CA"),
    ...each(server, "tls", "verify-full | verify identity"),
    ...each(server, "max_rate", "50000 rows/s | 20MB/s | 1.5 GiB | 100kB /s"),
    server("password_env: db_1, max_runs: '2', timezone: UTC, tls_ca: ca.pem"),
    alert("kind: DingTalk, url: 'HTTPS://a.test/x', secret: 123456"),
    alert("kind: feishu, url_file: url, secret_env: S"), alert("command: cat"), alert("kind: command, command: cat"),
    ...each(copy, "columns", "id | [id, {n: 1}, m: a + b] | {n: 'a + b'}"),
    ...each(copy, "partition", "ds=1 | [a=1, b: 2] | {ds: '${bizdate}'} | []"),
    ...each(copy, "checks", "~ | {min_rows: '1', max_change: 0.5 %, not_null: id, assert: select 1}"),
    ...each(copy, "checks", "{unique: id} | {unique: [id, [a, b]], not_null: [a], assert: [select 1]}"),
    ...each(copy, "wait_for", "select 1 | [] | {sql: select 1, connection: dw, every: 0.5, timeout: 0}"),
    ...each(defaults, "schedule", "00:30 | 12:30 | 'mon,thu 00:30' | Once"),
    ...each(defaults, "deadline", "07:00 | 12:30 | '7:00:30' | None"),
    ...each(defaults, "start", "20161114 | 2016-11-14 | '20161114'"),
    ...each(defaults, "timeout", "90 | 1.5 | '90' | 500ms | 1h 30m | 1.5 h | 365d"),
    ...each(defaults, "recurrence", "Skip Execution | dry_run"),
    defaults("on_bad_value: set_null, lifecycle: 7d, streams: '32', retries: 0, catch_up: 0"),
  ], true);
});

test("wrong files fail", () => {
  expectBoth([
    "- a\n", "text\n", "wrokers: 2\n", "nodes: [a]\n", "nodes: {n: }\n", "nodes: {n: full}\n", "include: {a: b}\n",
    "nodes: {a b: {kind: shell, command: x}}\n", "nodes: {-a: {kind: shell, command: x}}\n",
    ...each(top, "connections", "{a: } | {a: shop} | {a: {max_runs: 1}} | {a: ['sqlite:a']}"),
    ...each(top, "workers", "0 | 1001 | 1.5 | many | [1] | ~"),
    ...each(top, "retention", "0 | never | 3w"),
    ...each(top, "params", "{a: } | {a: [1]} | a=1"),
    ...each(top, "web", "~ | [1] | {port: 1} | {token_env: $T}"),
    ...["password: x", "password_env: $P", "tls: maybe", "tls: true", "max_rate: 100", "max_runs: 0"].map(server),
    ...["kind: slack", "url_env: U", "kind: teams, url_env: U", "kind: slack, url: a.test", "command: x, to: y",
      "kind: slack, url_env: U, url_file: u"].map(alert),
    ...["kind: ful", "kind: full, from: rds.t", "kind: shell", "kind: merge, from: dw.a, to: dw.b",
      "kind: full, from: [], to: dw.t", "kind: full, from: rds.t, to: [dw.t]", "kind: sql, connection: dw",
      "kind: sql, connection: dw, sql: select 1, file: script.sql", "kind: Shell, command: x, to: dw.t"].map(node),
    ...["cursor: at", "x-note: a", "colums: a", "where: ''", "where: ", "columns: []", "columns: [[a]]", "key: {a: b}",
      "after: [[a]]", "checks: {max_change: 50}", "checks: {min_rows: -1}", "checks: {rows: 1}", "wait_for: [a]",
      "wait_for: {every: 1m}", "wait_for: {sql: select 1, evry: 1m}"].map((keys) => copy(keys)),
    ...["from: rds.t", "streams: 33", "retries: -1", "timeout: 2 hours", "start: 14/11/2016", "deadline: 7am",
      "recurrence: daily", "on_bad_value: skip"].map(defaults),
  ], false);
});

test("each enum is the list that the parser offers, and its pattern takes it", () => {
  const { definitions } = JSON.parse(read("etc/daysync.schema.json"));
  const files = { node: (keys) => node(keys), connection: server, alert };
  const choices = Object.entries(files).flatMap(([name, file]) =>
    Object.entries(definitions[name].properties)
      .filter(([, value]) => value.anyOf?.[0].enum)
      .map(([key, { anyOf }]) => ({ key, anyOf, said: check(file(`${key}: qqqqqqqqqq`)).stderr })));
  assert.deepEqual(choices.map(({ key }) => key), ["kind", "first_run", "on_bad_value", "recurrence", "tls", "kind"]);
  for (const { key, anyOf, said } of choices) {
    const offered = said.match(new RegExp(`${key}: unknown .*\n.*use one of: (.*)`))[1].split(", ");
    assert.deepEqual(anyOf[0].enum, offered, `make the enum of ${key} in etc/daysync.schema.json: ${offered}`);
    for (const word of offered) assert.match(word.toUpperCase().replace("-", "_"), new RegExp(anyOf[1].pattern));
  }
});
