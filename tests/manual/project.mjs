// A reader's folder, in which an example runs with its addresses and paths replaced by the test's own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as pause } from "node:timers/promises";

import { binary, read } from "./checkout.mjs";

export const day = "20161114";

const serverUrl = /\b(mysql|mariadb|postgres(?:ql)?):\/\/[^\s'"]+/g;
const webUrl = /\bhttps?:\/\/[^\s'"/]+/g;
const standIns = ["mail", "notify.sh"];
const programs = ["daysync", "curl", "sqlite3", "man", "export", "source", "cat", "echo", "printf", "grep", "head",
  ...standIns];

/** Refuses a program that might change the machine or reach a host. @param {string} command */
export function vet(command) {
  const bare = command.replace(/'[^']*'|"(?:(?!\$\()[^"])*"/g, "''").replace(/(^|\s)#.*/gm, "").replace(/\d?>&\d/g, "");
  for (const [, program] of bare.matchAll(/(?:^|[|;&(`\n])\s*(?:\w+=\S*\s+)*(?:\.\/)?([^\s|;&()`]+)/g)) {
    assert(programs.includes(program), `${program} is unknown: add it to programs in tests/manual/project.mjs if it is ` +
      "harmless, or else list the command in tests/manual/not_run.mjs");
  }
  assert.doesNotMatch(bare, /[\s>=]\/(?!dev\/null)/, "the test has no stand-in for this absolute path");
}

export class Project {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "daysync-manual-"));
  /** Nothing is inherited, so no proxy or DAYSYNC_CONFIG is. */
  env = { PATH: `${this.folder}/bin:/usr/bin:/bin`, HOME: this.folder, LANG: "C.UTF-8", TERM: "xterm", NO_COLOR: "1" };
  #addresses = new Map();
  #started = [];

  /** @param {import("./world.mjs").World} world */
  constructor(world) {
    this.world = world;
    this.write(".curlrc", "silent\nshow-error\nfail-with-body\n");
    for (const name of standIns.flatMap((one) => [one, `bin/${one}`])) this.write(name, "#!/bin/sh\ncat\n", 0o755);
    fs.symlinkSync(binary, this.path("bin/daysync"));
  }

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, text, mode = 0o600) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text, { mode });
    return name;
  }

  /** For `import`. */
  writeJobs() {
    const job = this.pointed(read("tests/manual/fixtures/orders.json")).replaceAll(`${this.world.user}@`, "");
    for (const name of ["orders.json", "jobs/orders.json"]) {
      this.write(name, job.replace(/"(sync|etl)"/g, `"${this.world.user}"`));
    }
  }

  get webhook() {
    return `http://127.0.0.1:${this.world.webhook.address().port}/${path.basename(this.folder)}`;
  }

  /** What its webhooks have been sent. */
  get alerts() {
    return this.world.posts.filter((post) => post.path.includes(path.basename(this.folder))).map((post) => post.body);
  }

  /** The text with each server's URL replaced. Two addresses are two databases. */
  pointed(text, sharded = false) {
    return text.replace(serverUrl, (url, scheme) => {
      const address = url.replace(/\/\/.*@/, "//");
      const number = [...this.#addresses.values()].filter((known) => known.startsWith("mysql")).length;
      return this.#addresses.getOrInsertComputed(address, () =>
        scheme.startsWith("m") ? this.world.source(number, sharded) : this.world.warehouse());
    });
  }

  /** Writes daysync.yaml, with secrets in the places that it names. */
  configure(document) {
    const config = structuredClone(document);
    delete config.state_dir;
    const sharded = JSON.stringify(config.connections).match(/(mysql|mariadb):/g)?.length > 1;
    for (const [name, value] of Object.entries(config.connections)) {
      const connection = (config.connections[name] = typeof value === "string" ? { url: value } : value);
      connection.url = this.pointed(connection.url, sharded).replace(/^sqlite:.*\//, "sqlite:");
      if (connection.url.startsWith("sqlite:")) continue;
      if (!connection.password_file) connection.password_env ??= "PASSWORD";
      this.#provide(connection, "password", this.world.password);
    }
    for (const channel of Object.values(config.alerts ?? {})) {
      if (channel.url) channel.url = this.webhook;
      this.#provide(channel, "url", this.webhook);
      this.#provide(channel, "secret", "SEC0123");
    }
    for (const owner of [config.alerts ?? {}, config.nodes].flatMap(Object.values).filter((one) => one.command)) {
      vet((owner.command = String(owner.command).replace(webUrl, this.webhook)));
    }
    if (config.web) {
      config.web = { ...(typeof config.web === "object" ? config.web : {}), listen: "127.0.0.1:0" };
      this.#provide(config.web, "token", this.world.password);
    }
    this.write("daysync.yaml", JSON.stringify(config, null, 1));
    this.config = config;
    return this;
  }

  #provide(owner, key, secret) {
    if (owner[`${key}_env`]) this.env[owner[`${key}_env`]] = secret;
    if (owner[`${key}_file`]) owner[`${key}_file`] = this.write(`secrets/${path.basename(owner[`${key}_file`])}`, secret);
  }

  start(command) {
    const child = spawn("bash", ["-eo", "pipefail", "-c", command], { cwd: this.folder, env: this.env, stdio: ["ignore"] });
    const job = { child, output: "", ended: once(child, "close") };
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (job.output += text));
    this.#started.push(job);
    return job;
  }

  async run(command, status = 0) {
    const job = this.start(command);
    const [code] = await job.ended;
    assert.equal(code, status, `\`${command}\` exited with ${code}, not ${status}:\n${job.output}`);
    return job.output;
  }

  /** Polls while the job runs. The limit only ends a test that has already failed. */
  async watch(job, enough) {
    for (const limit = Date.now() + 120000; !enough(job.output) && Date.now() < limit; await pause(20)) {
      if (job.child.exitCode !== null) break;
    }
    return job.output;
  }

  async serve(command = "daysync serve --no-schedule") {
    await this.stopDaemon();
    this.daemon = this.start(`exec env ${command}`);
    const ready = (log) => log.includes("is serving") && (!this.config?.web || /page is at \S+,/.test(log));
    assert(ready(await this.watch(this.daemon, ready)), `\`${command}\` does not serve:\n${this.daemon.output}`);
  }

  /** The text with each http address replaced by that of the daemon's page. */
  atPage(text) {
    const page = this.daemon.output.match(/page is at (http:\/\/[\d.:]+)/);
    assert(page, "this needs a YAML block above it that sets `web`");
    assert.match(text, webUrl, "write the address with http://, so that the test can replace it");
    return text.replace(webUrl, page[1]);
  }

  async stopDaemon() {
    if (!this.daemon) return;
    this.daemon.child.kill();
    assert.deepEqual(await this.daemon.ended, [0, null], this.daemon.output);
    this.daemon = undefined;
  }

  async [Symbol.asyncDispose]() {
    for (const { child } of this.#started) child.kill();
    await Promise.all(this.#started.map((job) => job.ended));
    fs.rmSync(this.folder, { recursive: true });
  }
}
