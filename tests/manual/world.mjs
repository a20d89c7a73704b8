// What stands in for every host that an example names: databases on the test servers, and a webhook on loopback.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import http from "node:http";

import { read } from "./checkout.mjs";

/** @param {"MYSQL" | "POSTGRESQL"} engine */
function serverOf(engine) {
  const [port, user, password, client] = ["PORT", "USER", "PASSWORD", "CLIENT"].map((key) =>
    process.env[`DAYSYNC_TEST_${engine}_${key}`] ?? assert.fail("this needs the servers of scripts/servers"));
  const words = engine === "MYSQL" ? ["--no-defaults", "-h127.0.0.1", `-P${port}`, `-u${user}`]
    : ["-Xq", "-vON_ERROR_STOP=1", "-h127.0.0.1", `-p${port}`, `-U${user}`, "postgres"];
  const env = { MYSQL_PWD: password, PGPASSWORD: password };
  return { port, databases: new Set(), execute: (input) => execFileSync(client, words, { input, env }) };
}

const shards = Array.from({ length: 16 }, (_, i) => {
  const table = `orders_${String(i).padStart(2, "0")}`;
  return `create table ${table} like orders; insert into ${table} values (${i}, 1, '2016-11-14 10:00:00');`;
});

export class World {
  user = `manual_${randomBytes(6).toString("hex")}`;
  password = randomBytes(12).toString("hex");
  mysql = serverOf("MYSQL");
  postgresql = serverOf("POSTGRESQL");
  /** @type {{path: string, body: any}[]} */
  posts = [];
  webhook = http.createServer(async (request, response) => {
    this.posts.push({ path: request.url, body: JSON.parse(Buffer.concat(await request.toArray())) });
    response.end('{"errcode": 0, "code": 0}');
  });

  async open() {
    this.mysql.execute(`create user ${this.user} identified by '${this.password}'`);
    this.postgresql.execute(`create user ${this.user} password '${this.password}'`);
    await once(this.webhook.listen(0, "127.0.0.1"), "listening");
  }

  close() {
    this.webhook.close();
    for (const server of [this.mysql, this.postgresql]) {
      const drops = [...server.databases].map((name) => `drop database ${name};`);
      server.execute(`${drops.join("")} drop user ${this.user};`);
    }
  }

  /** Sources are only read, so projects share them. Only a project of several sources gets the shards. */
  source(number, sharded) {
    const name = `${this.user}_${sharded ? "shard" : "shop"}${number}`;
    return this.#url("mysql", name, `create database ${name}; grant select on ${name}.* to ${this.user}; use ${name};
      ${read("tests/manual/fixtures/shop.sql")} ${sharded ? shards.join("") : ""}`);
  }

  warehouse() {
    const name = `${this.user}_dw${this.postgresql.databases.size}`;
    return this.#url("postgresql", name, `create database ${name} owner ${this.user}`);
  }

  #url(engine, name, creation) {
    const { databases, execute, port } = this[engine];
    if (!databases.has(name)) {
      databases.add(name);
      execute(creation);
    }
    return `${engine}://${this.user}@127.0.0.1:${port}/${name}`;
  }
}
