// The page, in Chromium, against the real daemon.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import test from "node:test";
import { Browser } from "./browser.mjs";
import { startCrowd } from "./crowd.mjs";
import { day, eventually, gated, shell, withProject } from "./project.mjs";

const names = "#grid-body .name > :first-child";
const cell = (node, date = day) => `#grid-body [data-node="${node}"] [data-date="${date}"]`;
const action = (name) => `#panel-actions [data-key="${name}"]`;

const browser = new Browser();

const withPage = (body) => () =>
  withProject(async (project) => {
    const page = await browser.newPage();
    try {
      await body(page, project);
    } finally {
      await page.close();
    }
    assert.deepEqual(page.faults, []);
  });

async function startShop(project) {
  project.sql("shop.db", "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1), (2);");
  project.define(
    {
      users: { kind: "full", from: "shop.users", to: "dw.ods_user", partition: "ds=${bizdate}" },
      export: shell("[ $DAYSYNC_BIZDATE = 20161113 ] || [ -e mended ] || { echo disk is full; exit 3; }", {
        after: "users",
      }),
      mail: shell("true", { after: "export" }),
      apart: shell("true"),
    },
    { web: 0, connections: { shop: "sqlite:shop.db", dw: "sqlite:dw.db" } },
  );
  await project.start();
  await project.call("run", { date: "20161113" });
  project.sql("shop.db", "INSERT INTO users VALUES (3), (4);");
  await project.call("run", { date: day });
}

const tests = {
  async "the grid puts problems first, and can be searched and filtered"(page, project) {
    await startShop(project);
    await page.signIn(project);
    await page.shows(names, ["export", "mail", "users", "apart"]);
    await page.shows(".cause", /^export failed2016-11-14.*disk is fullblocks 1 node$/);
    await page.shows(".chip", ["1failed", "1waiting", "2succeeded"]);
    const shapes = await page.run(() =>
      [...document.querySelectorAll("#legend path")].map((path) => path.getAttribute("d")),
    );
    assert.equal(new Set(shapes).size, 9, "each state has a shape of its own");
    await page.click('.chip[data-key="waiting"]');
    await page.shows(names, ["mail"]);
    await page.run(() => history.back());
    await page.shows("#shown", ["4 nodes"]);
    await page.press("/");
    await page.type("ODS_us");
    await page.shows(names, ["users"]);
    await page.click("#earlier");
    await page.has(`${cell("users", "20161024")} .none`);
    assert.deepEqual(
      page.requests.filter((url) => !url.startsWith(project.url.origin) || url.includes(project.token)),
      [],
    );
  },

  async "a node shows why it waits, its log, its receipt and its plots"(page, project) {
    await startShop(project);
    await page.resize(1100, 860); // the panel then leaves too little room for every date
    await page.signIn(project);
    await page.click(cell("mail"));
    await page.shows(".chain .badge", ["waiting", "failed"]);
    await page.shows(".hint", ["To go on: daysync rerun --failed export"]);
    await page.click(".chain .link");
    await page.shows("#log", /disk is full/);
    await page.click(cell("users"));
    await page.shows("figcaption", /^Rows on 14 Nov4\nDuration on 14 Nov\d/);
    const heights = await page.run(() =>
      [...document.querySelectorAll("figure:first-child .bar")].map((bar) => bar.height.baseVal.value),
    );
    assert.deepEqual(heights, [36, 72]);
    await page.click('[data-key="Receipt"]');
    await page.shows(".receipt", /Tableods_userPartitionds=20161114Rows4.*SELECT/is);
    await page.click("figure .bar");
    await page.shows(".receipt", /ds=20161113Rows2/);
  },

  async "the graph has parents to the left, and narrows to a lineage"(page, project) {
    await startShop(project);
    await page.signIn(project);
    await page.click("#show-graph");
    await page.shows(".node title", ["users: succeeded", "export: failed", "mail: waiting", "apart: succeeded"]);
    const [users, exported, mail] = await page.run(() =>
      [...document.querySelectorAll(".node")].map((node) => node.getBoundingClientRect().toJSON()),
    );
    assert(users.right < exported.left && exported.right < mail.left);
    await page.click('.node[data-node="export"]');
    await page.click(action("Lineage"));
    await page.shows(".node text", ["users", "export", "mail"]);
    await page.run(() => document.getElementById("graph").focus());
    await page.press("ArrowRight", "Enter");
    await page.shows("#panel h2", ["mail"]);
  },

  async "a rerun by keyboard alone says what it will do, and waits for a yes"(page, project) {
    await startShop(project);
    project.write("mended");
    await page.signIn(project);
    await page.has(names);
    await page.press("/", "Enter", "ArrowDown", "ArrowUp", "Enter");
    await page.shows("#panel h2", ["export"]);
    await page.has(action("Rerun"));
    await page.press("Tab", "Tab", "Enter");
    await page.shows("dialog h2", ["Rerun export for 2016-11-14?"]);
    await page.shows("dialog li", ["export", "mail"]);
    await page.press("Enter");
    await page.shows("dialog", []);
    assert.equal(await project.state("export"), "failed");
    await page.press("Enter");
    await page.has("dialog[open]");
    await page.press("Tab", "Enter");
    await page.has(`${cell("mail")} .succeeded`);
    await page.shows(".cause", []);
    await page.press("Escape");
    await page.shows("#panel", []);

    await page.click(cell("export"));
    await page.click(action("Rerun"));
    await page.click("#only");
    await page.shows("dialog li", ["export"]);
    await page.click("#proceed");
    await page.shows("#toast", ["Queued 1 run"]);
  },

  async "failures are shown by cause, and one rerun mends them all"(page, project) {
    const [left, right] = [shell("[ -e mended ]"), shell("[ -e mended ] || exit 2")];
    project.define({ left, right, below: shell("true", { after: "left" }), apart: shell("true") });
    await project.start();
    await project.call("run", { date: "20161113", to: day });
    await page.signIn(project);
    await page.shows("#cause-count", ["2 root causes"]);
    await page.shows(".cause", /^left failed2016-11-13 to 2016-11-14.*blocks 1 node\nright failed/);
    project.write("mended");
    await page.click("#rerun-failed");
    await page.shows("dialog", /This starts 6 runs.*below 2016-11-13.*below 2016-11-14/);
    await page.click("#proceed");
    await page.shows("#causes", []);
    await page.shows(".chip", ["4succeeded"]);
    assert.equal((await project.call("history", { nodes: ["apart"] })).runs.length, 2);
  },

  async "a table that a group has just found appears"(page, project) {
    project.sql("shop.db", "CREATE TABLE users (id INTEGER PRIMARY KEY);");
    project.define(
      { ods: { kind: "full", from: "shop.*", to: "dw.ods_${table}" } },
      { web: 0, connections: { shop: "sqlite:shop.db", dw: "sqlite:dw.db" } },
    );
    await project.start();
    await page.signIn(project, "order=name");
    await page.shows(names, ["ods.users"]);
    project.sql("shop.db", "CREATE TABLE orders (id INTEGER PRIMARY KEY);");
    await project.call("run", { date: day });
    await page.shows(names, ["ods.orders", "ods.users"]);
  },

  async "it follows a run that began elsewhere, and can cancel, pause and resume"(page, project) {
    const nodes = { slow: gated, next: shell("true", { after: "slow" }) };
    project.define(nodes);
    await project.start();
    await page.signIn(project);
    await page.shows(".chip", ["2not run"]);
    await project.call("run", { date: day, wait: false });
    await page.click(`${cell("slow")} .running`);
    await page.shows("#log", /begun\n$/);
    await page.click(action("Cancel"));
    await page.shows("dialog", /1 node below it will wait until then:next/);
    await page.click("#proceed");
    await page.has(`${cell("slow")} .cancelled`);

    await page.click(action("Pause"));
    await page.shows("dialog h2", ["Pause slow?"]);
    await page.click("#proceed");
    await page.shows("#grid .tag", ["paused"]);
    project.write("go");
    await project.call("run", { date: "20161113" });
    await page.has(`${cell("slow", "20161113")} .held`);
    await page.shows(action("Pause"), ["Resume"]);
    await page.click(action("Pause"));
    await page.click("#proceed");
    await page.has(`${cell("next", "20161113")} .succeeded`);
  },

  async "it says when the daemon is gone, and comes back with it"(page, project) {
    project.define({ one: shell("true") });
    await project.start();
    await page.signIn(project);
    await page.shows("#live", ["Live"]);
    await project.stop();
    await page.shows("#live", ["Out of date: the daemon does not answer"]);
    project.define({ one: shell("true"), two: shell("true") }, { web: project.url.port });
    await project.start();
    await page.shows(names, ["one", "two"]);
    await page.shows("#live", ["Live"]);
  },

  async "markup in names and logs stays text"(page, project) {
    const name = "<img&src=x#onerror=alert(1)>\"'用户%20";
    const output = "</pre><script>alert(1)</script><img src=x onerror=alert(1)>";
    project.write("output", output);
    project.define({ [name]: shell("cat output; exit 1"), ["__proto__"]: shell("true", { after: name }) });
    await project.start();
    await project.call("run", { date: day });
    await page.signIn(project);
    await page.shows(names, [name, "__proto__"]);
    await page.click(".cause");
    await page.shows("#panel h2", [name]);
    await eventually(async () => assert((await page.texts("#log"))[0].includes(output)));
    await page.click(action("Lineage"));
    await page.shows(".node title", [`${name}: failed`, "__proto__: waiting"]);
    await page.click(action("Rerun"));
    await page.shows("dialog li", [name, "__proto__"]);
    assert.equal(await page.run(() => document.querySelectorAll("body script, img:not(.brand img)").length), 0);
  },

  async "a wrong token shows nothing, and the theme follows the system"(page, project) {
    project.define({ secret_node: shell("true") });
    await project.start();
    await page.signIn(project, "", "not the token 令牌");
    await page.shows("#sign-in-error", ["The daemon does not accept that token."]);
    assert.doesNotMatch(await page.run(() => document.body.textContent), /secret_node/);
    for (const value of ["dark", "light"]) {
      await page.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value }] });
      await eventually(async () =>
        assert.equal(await page.run(() => getComputedStyle(document.body).colorScheme), value),
      );
    }
    await page.type(project.token);
    await page.press("Enter");
    await page.shows(names, ["secret_node"]);
    await page.click("#sign-out");
    await page.has("#token");
  },

  async "another site can neither act, read nor frame"(page, project) {
    project.define({ one: shell("true") });
    await project.start();
    await page.signIn(project);
    await page.has(names);
    const site = http
      .createServer((_, response) => response.end("<!doctype html><body>"))
      .listen(0, "127.0.0.1")
      .unref();
    await once(site, "listening");
    await page.visit(`http://other.test:${site.address().port}/`);
    const outcomes = await page.run(
      async (url, token) => {
        const pause = { method: "POST", body: '{"nodes": ["one"]}' };
        const frame = Object.assign(document.createElement("iframe"), { src: url });
        await new Promise((resolve) => document.body.appendChild(frame).addEventListener("load", resolve));
        return (
          await Promise.allSettled([
            fetch(`${url}v1/pause`, { ...pause, mode: "no-cors", credentials: "include" }),
            fetch(`${url}v1/pause`, { ...pause, headers: { Authorization: `Bearer ${token}` } }),
            fetch(`${url}v1/status`),
          ])
        ).map(({ status }) => status);
      },
      String(project.url),
      project.token,
    );
    assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);
    assert.deepEqual((await project.call("status")).recurrences, {});
    await eventually(() => assert.match(page.faults.join("\n"), /frame-ancestors 'none'/));

    await page.visit(`http://other.test:${project.url.port}/`);
    await page.shows("body", /does not answer to this host's name/);
    page.faults.length = 0;
  },

  async "of 2,000 nodes it draws only those in sight, and reaches them all"(page, project) {
    await startCrowd(project);
    await page.signIn(project);
    await page.shows(names, /^ods_1234\ndwd_308\nreport_16\nods_0\n/);
    assert((await page.texts(names)).length < 50);
    await page.run(() => document.getElementById("grid").scrollTo(0, 1e9));
    await page.shows(names, /report_19$/);
    await page.click("#show-graph");
    await page.click(".beacon");
    await page.has('.node.failed[data-node="ods_1234"]');
    assert((await page.texts(".node")).length < 300);
    await page.press("/");
    await page.type("ods_1234");
    await page.shows(".node text", ["ods_1234", "dwd_308", "report_16"]);
  },
};

test("the page", async (context) => {
  for (const [name, body] of Object.entries(tests)) {
    if (name.includes(process.argv[2] ?? "")) await context.test(name, withPage(body));
  }
  await browser.close();
});
