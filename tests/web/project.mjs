// A folder in which the real binary runs, and HTTP to its daemon.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";

const binary = path.resolve(process.env.DAYSYNC_BINARY ?? "build/daysync");

export const day = "20161114";

// A shell node that runs until there is a file `go`.
export const gated = { kind: "shell", command: "echo begun; until [ -e go ]; do sleep 0.02; done; echo finished" };
export const shell = (command, more = {}) => ({ kind: "shell", command, ...more });

// Polls until `check` stops throwing. The limit only ends a test that has already failed.
export async function eventually(check) {
  for (const limit = Date.now() + 15000; ; await pause(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > limit) throw error;
    }
  }
}

export async function withProject(body) {
  const project = new Project();
  try {
    await body(project);
  } finally {
    await project.remove();
  }
}

export class Project {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "daysync-web-"));
  log = "";

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, text = "") {
    fs.writeFileSync(this.path(name), text);
  }

  define(nodes, keys = { web: 0 }) {
    this.write("daysync.yaml", JSON.stringify({ timezone: "UTC", ...keys, nodes }, null, 1));
  }

  sql(file, input) {
    return execFileSync("sqlite3", ["-bail", this.path(file)], { input, encoding: "utf8" });
  }

  daysync(words, status = 0) {
    const result = spawnSync(binary, words, { cwd: this.folder, encoding: "utf8", maxBuffer: 1 << 28 });
    assert.equal(result.status, status, `daysync ${words.join(" ")}\n${result.stdout}${result.stderr}`);
    return result.stdout + result.stderr;
  }

  async start(env = {}) {
    this.log = "";
    this.daemon = spawn(binary, ["serve", "--no-schedule"], { cwd: this.folder, env: { ...process.env, ...env } });
    for (const stream of [this.daemon.stdout, this.daemon.stderr]) stream.on("data", (text) => (this.log += text));
    await eventually(() => assert(this.log.includes("is serving") || this.daemon.exitCode !== null));
    assert.equal(this.daemon.exitCode, null, this.log);
  }

  async stop() {
    if (!this.daemon || this.daemon.exitCode !== null || this.daemon.signalCode !== null) return;
    this.daemon.kill();
    assert.deepEqual(await once(this.daemon, "close"), [0, null], this.log);
  }

  async remove() {
    await this.stop().finally(() => fs.rmSync(this.folder, { recursive: true }));
  }

  // As the daemon last logged it.
  get url() {
    return new URL([...this.log.matchAll(/page is at (\S+),/g)].pop()[1]);
  }

  get token() {
    return fs.readFileSync(this.path("state/web.token"), "utf8").trim();
  }

  async open(options, body) {
    const request = http.request({ agent: false, method: body ? "POST" : "GET", ...options });
    request.end(body && JSON.stringify(body));
    return (await once(request, "response"))[0];
  }

  async fetch(options, body) {
    const response = await this.open(options, body);
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  }

  onSocket(target) {
    return { socketPath: this.path("state/daysync.sock"), path: target };
  }

  onWeb(target, headers = {}, token = this.token) {
    const credentials = token ? { Authorization: `Bearer ${token}` } : {};
    return { host: this.url.hostname, port: this.url.port, path: target, headers: { ...credentials, ...headers } };
  }

  async call(command, request = {}) {
    return JSON.parse((await this.fetch(this.onSocket(`/v1/${command}`), request)).text);
  }

  async state(node, date = day) {
    return (await this.call("status", { nodes: [node], date })).instances[0].state;
  }
}
