// Runs each fenced block of README.md and docs/ by the rule for its language; see `rules`. A page's commands share one
// project: that of the last YAML block above them, or else fixtures/daysync.yaml. Its MySQL has fixtures/shop.sql.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, describe, test } from "node:test";

import { checkout, read, validate } from "./checkout.mjs";
import { coveredElsewhere } from "./not_run.mjs";
import { day, Project, vet } from "./project.mjs";
import { checkSample, prepareConsole, shapeOf } from "./samples.mjs";
import { World } from "./world.mjs";

/** @typedef {{place: string, section: string, language: string, text: string}} Block */

/** @param {string} page @returns {Block[]} */
function blocksOf(page) {
  const markdown = read(page);
  const blocks = [];
  let section = "";
  for (const found of markdown.matchAll(/^#+ .*|^([ >]*)(```+|~~~+)(.*)\n([^]*?)(?:^\1\2$|(?![^]))/gm)) {
    const [heading, indent, fence, language, body] = found;
    if (!fence) {
      section = heading;
      continue;
    }
    const line = markdown.slice(0, found.index).split("\n").length;
    const text = body.split("\n").map((one) => one.slice(indent.length)).join("\n").trimEnd();
    blocks.push({ place: `${page}:${line}`, section, language: language.trim(), text });
  }
  return blocks;
}

const pages = ["README.md", ...fs.globSync("docs/**/*.md", { cwd: checkout })].map((page) => [page, blocksOf(page)]);
const baseText = read("tests/manual/fixtures/daysync.yaml");
const yamlTexts = [baseText, ...pages.flatMap(([, blocks]) => blocks)
  .filter((block) => block.language === "yaml").map((block) => block.text)];
const verdicts = new Map(validate(yamlTexts).map((verdict, i) => [yamlTexts[i], verdict]));
const base = verdicts.get(baseText).document;
const world = new World();

/** Someone who follows a page from the top. */
class Reader {
  document = base;
  exports = "";

  async leave() {
    await this.project?.[Symbol.asyncDispose]();
    this.project = this.madeIn = undefined;
  }

  async enter() {
    return (this.project ??= new Project(world).configure(this.document));
  }

  /** Gives the output. `status` is what a comment such as `# exits 1` overrides. */
  async type(line, section, status = 0) {
    if (coveredElsewhere(line)) return "";
    let command = line.replace(/(?<=PASSWORD=)\S+/g, world.password).replaceAll("/var/lib/daysync", "state");
    vet(command);
    // These write daysync.yaml, so they get a folder that has none, until the section ends.
    const writes = /\bdaysync (init|import)\b/.test(command);
    if (writes) {
      await this.leave();
      [this.project, this.madeIn] = [new Project(world), section];
    }
    const project = await this.enter();
    if (/\bdaysync import\b/.test(command)) project.writeJobs();
    // Or daysync would fall back on the machine's own.
    assert(writes || !/\bdaysync (?!.*-c )/.test(command) || fs.existsSync(project.path("daysync.yaml")),
      "nothing above has written daysync.yaml");
    command = project.pointed(command);
    if (command.startsWith("export ")) this.exports += `${command}\n`;
    if (/\bdaysync serve\b/.test(command)) {
      project.env = JSON.parse(await project.run(`${this.exports} '${process.execPath}' -p 'JSON.stringify(process.env)'`));
      await project.serve(command.replace(/ &(?=\s+#|$)/, ""));
      return project.daemon.output;
    }
    if (!project.daemon && /\bcurl\b|\bdaysync reload\b|--no-wait/.test(command)) await project.serve();
    if (/\bcurl\b(?!.*--unix-socket)/.test(command)) command = project.atPage(command);
    const output = await project.run(this.exports + command, Number(line.match(/#.*\bexits? (?:with )?(\d+)/)?.[1] ?? status));
    if (/\bcurl\b/.test(command)) assert.doesNotMatch(output, /"ok": ?false/);
    if (writes) {
      const made = fs.globSync("*.yaml", { cwd: project.folder }).map((file) => fs.readFileSync(project.path(file), "utf8"));
      assert.deepEqual(validate(made).map((verdict) => verdict.errors), [[]], "the schema must pass what it wrote");
    }
    return output;
  }
}

const commandsOf = (text) => text.replace(/\s*\\\n\s*/g, " ").split("\n").filter((line) => !/^\s*(#|$)/.test(line));

/** @type {Record<string, (block: Block, reader: Reader) => Promise<void>>} */
const rules = {
  // A configuration from the top level. It is checked as written, and then run and verified.
  async yaml({ text }, reader) {
    const { document, errors, errorsInYaml11 } = verdicts.get(text);
    assert.deepEqual([...errors, ...errorsInYaml11], [], `etc/daysync.schema.json refuses it: ${errors}`);
    await using project = new Project(world);
    const lacking = document?.connections ? "" : `connections: ${JSON.stringify(base.connections)}`;
    await project.run(`daysync check -c ${project.write("written.yaml", `${text}\n${lacking}\n`)}`);
    if (!document) return;
    const whole = { ...base, ...document, connections: { ...base.connections, ...document.connections } };
    await project.configure(whole).run(`daysync check --connect; daysync run --date ${day}; daysync verify --date ${day}`);
    if (whole.alerts) {
      await project.run("daysync test-alert");
      assert.equal(project.alerts.length, Object.values(whole.alerts).filter((channel) => !channel.command).length);
    }
    if (whole.web) await project.serve();
    await reader.leave();
    reader.document = whole;
  },

  // Each command exits with 0, or as its comment says. `serve` stays up, and is started for what needs a daemon.
  async sh({ text, section }, reader) {
    for (const line of commandsOf(text)) await reader.type(line, section);
  },

  // Each `$ command` prints the lines below it, up to times and numbers.
  async console({ text, section }, reader) {
    assert.match(text, /^\$ /, "begin with `$ COMMAND`");
    const status = await prepareConsole(await reader.enter(), text);
    for (const step of text.split(/^\$ /m).slice(1)) {
      const [command, ...sample] = step.replace(/\s*\\\n\s*/g, " ").split("\n");
      assert.equal(shapeOf(await reader.type(command, section, status)), shapeOf(sample.join("\n")));
    }
  },

  // Runs on the warehouse after a night, and a query finds rows.
  async sql({ text }, reader) {
    const project = await reader.enter();
    await project.run(`daysync run --date ${day}`);
    const rows = await project.run(`sqlite3 -bail warehouse.db < ${project.write("example.sql", text)}`);
    if (/^select/i.test(text)) assert.notEqual(rows, "");
  },

  // A drop-in for the unit, of which systemd has nothing to say.
  async ini({ text }) {
    await using project = new Project(world);
    project.write("daysync.service", read("systemd/daysync.service").replaceAll("/usr/bin/daysync", "/bin/true"), 0o644);
    project.write("daysync.service.d/override.conf", text, 0o644);
    assert.equal(await project.run("systemd-analyze verify --recursive-errors=no --man=no ./daysync.service"), "");
  },

  async text({ text }) {
    await using project = new Project(world);
    await checkSample(project, text);
  },
};

before(() => world.open());
after(() => world.close());

describe("the manual", { concurrency: 3 }, () => {
  for (const [page, blocks] of pages.filter(([, found]) => found.length)) {
    test(page, { concurrency: 1 }, async (t) => {
      const reader = new Reader();
      t.after(() => reader.leave());
      for (const block of blocks) {
        await t.test(block.place, async () => {
          const rule = rules[block.language || "text"];
          assert(rule, `label the block as one of ${Object.keys(rules)}, or add a rule to tests/manual/examples_test.mjs`);
          if (reader.madeIn !== undefined && reader.madeIn !== block.section) await reader.leave();
          await rule(block, reader);
        });
      }
    });
  }
});
