// Who may use the web listener, and how it starts, moves and stops.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import test from "node:test";
import { day, eventually, shell, withProject } from "./project.mjs";

const nodes = { one: shell("true") };
const myToken = "correct-horse-battery-staple";
const statusOf = async (project, ...request) => (await project.fetch(project.onWeb(...request))).status;

// The daemon's listening TCP sockets, by address as the kernel writes it.
function listeningOn({ daemon: { pid } }) {
  const own = fs.readdirSync(`/proc/${pid}/fd`).map((name) => fs.readlinkSync(`/proc/${pid}/fd/${name}`));
  return ["tcp", "tcp6"]
    .filter((table) => fs.existsSync(`/proc/net/${table}`))
    .flatMap((table) => fs.readFileSync(`/proc/net/${table}`, "utf8").split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === "0A" && own.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1].split(":")[0]);
}

async function withTakenPort(body) {
  const holder = net.createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  await body(holder.address().port).finally(() => holder.close());
}

test("it is off until configured, then on loopback, and a reload turns it on and off", () =>
  withProject(async (project) => {
    project.define(nodes, {});
    await project.start();
    assert.deepEqual(listeningOn(project), []);
    assert(!fs.existsSync(project.path("state/web.token")));
    project.define(nodes, { web: 0 });
    project.daysync(["reload"]);
    assert.deepEqual(listeningOn(project), ["0100007F"]);
    await eventually(async () => assert.equal(await statusOf(project, "/v1/status"), 200));
    project.define(nodes, { web: "off" });
    project.daysync(["reload"]);
    assert.deepEqual(listeningOn(project), []);
  }));

test("the daemon's own token is private, lasts, and guards all but the page's files", () =>
  withProject(async (project) => {
    project.define(nodes);
    await project.start();
    const { token } = project;
    assert.match(token, /^[0-9a-f]{64}$/);
    assert.equal(fs.statSync(project.path("state/web.token")).mode & 0o777, 0o600);
    for (const target of [
      "/v1/status",
      "/v1/grid",
      "/v1/events",
      "/metrics",
      "/../state/web.token",
      `/v1/status?token=${token}`,
    ]) {
      for (const wrong of ["", token.slice(0, -1), `${token}0`])
        assert.equal(await statusOf(project, target, {}, wrong), 401);
    }
    assert.equal(await statusOf(project, "/v1/status", { Cookie: `token=${token}` }, ""), 401);
    assert.equal((await project.fetch(project.onWeb("/v1/reload"), {})).status, 403);

    const page = await project.fetch(project.onWeb("/", {}, ""));
    assert.equal(page.text, fs.readFileSync(new URL("../../daemon/web/page/index.html", import.meta.url), "utf8"));
    assert.match(
      page.headers["content-security-policy"],
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    await project.stop();
    assert(!project.log.includes(token));
    await project.start();
    assert.equal(await statusOf(project, "/v1/status", {}, token), 200);
  }));

test("a token from the environment reaches no command and no log", () =>
  withProject(async (project) => {
    project.write("copy", myToken);
    project.define({ nosy: shell('echo "[$WEB_TOKEN]"; cat copy') }, { web: { listen: 0, token_env: "WEB_TOKEN" } });
    assert.match(project.daysync(["serve"], 2), /web: the environment variable WEB_TOKEN is not set/);
    await project.start({ WEB_TOKEN: myToken });
    assert.equal(await statusOf(project, "/metrics", {}, myToken), 200);
    await project.call("run", { date: day });
    assert.match((await project.call("logs", { nodes: ["nosy"] })).log, /\[\]\n.*\*\*\*\n/);
  }));

test("a reload takes up a new token and ends the old one's streams, but refuses a weak one", () =>
  withProject(async (project) => {
    project.write("token", `\uFEFF${myToken} \r\n`);
    project.define(nodes, { web: { listen: 0, token_file: "token" } });
    await project.start();
    const stream = await project.open(project.onWeb("/v1/events", {}, myToken));
    project.write("token", "hunter2");
    const refusal = project.daysync(["reload"], 2);
    assert.match(refusal, /the token must be 16 to 1024 ASCII characters/);
    assert.doesNotMatch(refusal, /hunter2/);
    assert.equal(await statusOf(project, "/v1/status", {}, myToken), 200);
    project.write("token", `new-${myToken}`);
    project.daysync(["reload"]);
    await stream.toArray();
    assert.equal(await statusOf(project, "/v1/status", {}, myToken), 401);
    assert.equal(await statusOf(project, "/v1/status", {}, `new-${myToken}`), 200);
  }));

test("other hosts' names and other sites are refused, even with the token", () =>
  withProject(async (project) => {
    project.define(nodes, { web: { listen: 0, hosts: "Daysync.Example" } });
    await project.start();
    for (const [status, headers] of [
      [200, { Host: "localhost:9000", Origin: "http://localhost:9000", "Sec-Fetch-Site": "same-origin" }],
      [200, { Host: "[::1]:9000" }],
      [200, { Host: "daysync.example" }],
      [200, { Origin: "https://daysync.example" }],
      [403, { Host: "other.test", Origin: "http://other.test" }],
      [403, { Host: "127.0.0.1.other.test" }],
      [403, { Host: "localhost.other.test" }],
      [403, { Origin: "http://other.test" }],
      [403, { Origin: "http://127.0.0.1:1" }],
      [403, { Origin: "null" }],
      [403, { "Sec-Fetch-Site": "same-site" }],
    ])
      assert.equal(await statusOf(project, "/v1/status", headers), status, JSON.stringify(headers));
    assert.equal(await statusOf(project, "/", { "Sec-Fetch-Site": "cross-site" }), 200, "a link may lead to the page");
    assert.equal(await statusOf(project, "/v1/pause?node=one"), 405);
  }));

test("a taken port stops a start before any run, and leaves a reload undone", () =>
  withProject((project) =>
    withTakenPort(async (port) => {
      const message = new RegExp(
        `web: cannot listen on 127.0.0.1:${port}: Address already in use[^]*give \`web\` another`,
      );
      project.define(nodes, { web: port });
      assert.match(project.daysync(["serve"], 1), message);
      assert.deepEqual(fs.readdirSync(project.path("state/logs")), []);

      project.define(nodes, { web: `127.0.0.2:${port}` });
      await project.start();
      project.define({ ...nodes, two: shell("true") }, { web: port });
      assert.match(project.daysync(["reload"], 2), message);
      assert.equal(JSON.parse((await project.fetch(project.onWeb("/v1/dag"))).text).nodes.length, 1);
      project.define(nodes, { web: `127.0.0.3:${port}` });
      project.daysync(["reload"]);
      assert.deepEqual(listeningOn(project), ["0300007F"]);
    }),
  ));

test("`web` is read as people write it, or refused with its line", () =>
  withProject(async (project) => {
    const check = (web, status) => {
      project.write("daysync.yaml", `nodes: {one: {kind: shell, command: "true"}}\nweb: ${web}\n`);
      return project.daysync(["check"], status);
    };
    for (const web of ["on", "True", "no", "8080", ":8080", "LocalHost:8080", "127.0.0.1", '"[::1]:80"', '"::1"', "{}"])
      check(web, 0);
    for (const web of [
      "65536",
      "example.com:80",
      "http://127.0.0.1:80",
      "127.0.0.1:http",
      "[80]",
      "{port: 80}",
      "{hosts: 'https://a.example'}",
      "{token_env: A, token_file: b}",
      "{token_env: $A}",
    ]) {
      assert.match(check(web, 2), /daysync.yaml:2: /, web);
    }
  }));

test("silent, slow, malformed and many clients keep nobody out", () =>
  withProject(async (project) => {
    project.define(nodes);
    await project.start();
    const connect = async (bytes) => {
      const socket = net.connect(project.url.port, project.url.hostname).on("error", () => {});
      await once(socket, "connect");
      socket.write(bytes);
      return socket;
    };
    const answerTo = async (bytes) => String((await once(await connect(bytes), "data"))[0]);
    assert.match(await answerTo("\x16\x03\x01\x02\x00 hello\r\n\r\n"), /^HTTP\/1.1 400 /);
    assert.match(await answerTo("POST /v1/run HTTP/1.1\r\nContent-Length: 99999999\r\n\r\n"), /^HTTP\/1.1 413 /);
    assert.match(await answerTo("GET / HTTP/1.0\r\n\r\n"), /^HTTP\/1.1 403 /);

    const streams = [];
    for (let i = 0; i < 65; i++) streams.push(await project.open(project.onWeb("/v1/events")));
    assert.deepEqual(
      streams.slice(-2).map((stream) => stream.statusCode),
      [200, 503],
    );
    const loiterers = [];
    for (let i = 0; i < 300; i++) loiterers.push(await connect(i % 2 ? "" : "GET / HTTP/1.1\r\nHost: loc"));
    assert.equal(await statusOf(project, "/v1/status"), 200);
    assert(fs.readdirSync(`/proc/${project.daemon.pid}/fd`).length < 160);
    project.daysync(["run", "--date", day]);

    for (const client of [...streams, ...loiterers]) client.destroy();
    await eventually(async () => assert.equal((await project.open(project.onWeb("/v1/events"))).statusCode, 200));
  }));
