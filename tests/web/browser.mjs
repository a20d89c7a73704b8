// Headless Chromium, over its DevTools protocol on a pipe. It can resolve no name but the tests' own.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { eventually } from "./project.mjs";

const keyCodes = { Enter: 13, Escape: 27, Tab: 9 };

export class Browser {
  #profile = fs.mkdtempSync(path.join(os.tmpdir(), "daysync-chromium-"));
  #pending = new Map();
  #calls = 0;
  listeners = new Map();

  constructor() {
    this.process = spawn(
      "chromium",
      [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
        "--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--remote-debugging-pipe",
        `--user-data-dir=${this.#profile}`,
        ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
      ],
      { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] },
    );
    let complaints = "";
    this.process.stderr.on("data", (text) => (complaints += text));
    this.exit = once(this.process, "exit").then(() => {
      for (const settle of this.#pending.values()) settle({ error: { message: `chromium ended\n${complaints}` } });
    });
    let unread = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages.map((one) => JSON.parse(one))) {
        (this.#pending.get(message.id) ?? this.listeners.get(message.sessionId))?.(message);
        this.#pending.delete(message.id);
      }
    });
  }

  async send(method, params = {}, sessionId = undefined) {
    const id = ++this.#calls;
    this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
    const { result, error } = await new Promise((resolve) => this.#pending.set(id, resolve));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  // With storage of its own.
  async newPage() {
    const { browserContextId } = await this.send("Target.createBrowserContext");
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank", browserContextId });
    const { sessionId } = await this.send("Target.attachToTarget", { targetId, flatten: true });
    const page = new Page(this, sessionId, browserContextId);
    for (const domain of ["Runtime", "Log", "Network"]) await page.send(`${domain}.enable`);
    await page.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    await page.resize(1440, 860);
    return page;
  }

  async close() {
    await this.send("Browser.close").catch(() => {});
    await this.exit;
    fs.rmSync(this.#profile, { recursive: true, force: true, maxRetries: 10 });
  }
}

class Page {
  faults = []; // exceptions, and whatever the content security policy stopped
  requests = [];

  constructor(browser, session, context) {
    this.send = (method, params) => browser.send(method, params, session);
    this.close = () => browser.send("Target.disposeBrowserContext", { browserContextId: context });
    browser.listeners.set(session, ({ method, params }) => {
      if (method === "Runtime.exceptionThrown") this.faults.push(params.exceptionDetails.exception.description);
      if (method === "Log.entryAdded" && params.entry.source === "security") this.faults.push(params.entry.text);
      if (method === "Network.requestWillBeSent") this.requests.push(params.request.url);
    });
  }

  resize(width, height) {
    return this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
  }

  async visit(url) {
    await this.send("Page.navigate", { url: String(url) });
    await eventually(async () => {
      assert.deepEqual(await this.run(() => [location.origin, document.readyState]), [new URL(url).origin, "complete"]);
    });
  }

  // Calls `action` in the page.
  async run(action, ...values) {
    const expression = `(${action})(...${JSON.stringify(values)})`;
    const reply = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (reply.exceptionDetails) throw new Error(reply.exceptionDetails.exception.description);
    return reply.result.value;
  }

  // Of the elements that are displayed. A tooltip has no box of its own.
  texts(selector) {
    return this.run(
      (all) =>
        [...document.querySelectorAll(all)]
          .filter((element) => (element.matches("title") ? element.parentNode : element).getClientRects().length)
          .map((element) => element.textContent),
      selector,
    );
  }

  // Waits until the texts are this list, or together match this pattern.
  shows(selector, expected) {
    return eventually(async () => {
      const texts = await this.texts(selector);
      if (Array.isArray(expected)) assert.deepEqual(texts, expected);
      else assert.match(texts.join("\n"), expected);
    });
  }

  has(selector) {
    return eventually(async () => assert.notEqual((await this.texts(selector)).length, 0, selector));
  }

  // With the mouse, so it fails on what is hidden or covered.
  async click(selector) {
    const point = await eventually(() =>
      this.run(async (one) => {
        await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
        const element = document.querySelector(one);
        const box = element.getBoundingClientRect();
        const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
        if (!element.contains(document.elementFromPoint(x, y))) throw new Error(`${one} is out of reach`);
        return { x, y };
      }, selector),
    );
    for (const type of ["mousePressed", "mouseReleased"]) {
      await this.send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
    }
  }

  async press(...keys) {
    for (const key of keys) {
      const text = key === "Enter" ? "\r" : undefined;
      await this.send("Input.dispatchKeyEvent", { type: "keyDown", key, text, windowsVirtualKeyCode: keyCodes[key] });
      await this.send("Input.dispatchKeyEvent", { type: "keyUp", key, windowsVirtualKeyCode: keyCodes[key] });
    }
  }

  type(text) {
    return this.send("Input.insertText", { text });
  }

  async signIn(project, route = "", token = project.token) {
    await this.visit(`${project.url}#${route}`);
    await this.click("#token");
    await this.type(token);
    await this.press("Enter");
  }

  async screenshot(file) {
    fs.writeFileSync(file, Buffer.from((await this.send("Page.captureScreenshot")).data, "base64"));
  }
}
