// Rerun, pause, resume and cancel. Each first says what it will do.

import { call, messageOf } from "./api.js";
import { html, part, toast } from "./dom.js";
import { counted, isoDate } from "./format.js";
import { reach } from "./model.js";

/** @typedef {import("./model.js").Item} Item */
/** @typedef {import("./dom.js").Child} Child */

const dialog = /** @type {HTMLDialogElement} */ (part("confirm"));

/** @param {string[]} names */
function nameList(names) {
  const most = 100;
  return html(
    "ul",
    { class: "names", tabindex: 0 },
    ...names.slice(0, most).map((name) => html("li", {}, name)),
    names.length > most && html("li", { class: "quiet" }, `and ${names.length - most} more`),
  );
}

/**
 * The focus begins on the way out, so that a stray Enter does nothing.
 * @param {string} title
 * @param {Child[]} explanation
 * @param {string} verb
 * @param {() => Promise<string>} act gives what to tell the user
 */
function ask(title, explanation, verb, act) {
  const problem = html("p", { class: "error", role: "alert" });
  const back = html("button", { click: () => dialog.close() }, "Go back");
  const proceed = html("button", { id: "proceed", class: "primary" }, verb);
  proceed.addEventListener("click", () => {
    proceed.disabled = true;
    act().then(
      (outcome) => {
        if (proceed.isConnected) dialog.close();
        toast(outcome);
      },
      (error) => {
        problem.textContent = messageOf(error);
        proceed.disabled = false;
      },
    );
  });
  dialog.replaceChildren(
    html("h2", { id: "confirm-title" }, title),
    html("div", {}, ...explanation),
    problem,
    html("div", { class: "buttons" }, back, proceed),
  );
  dialog.showModal();
  back.focus();
}

/**
 * @param {Item} item
 * @param {string} consequence
 */
function descendantsNote(item, consequence) {
  const names = [...reach(item.children, "children")].map(({ name }) => name);
  if (names.length === 0) return [html("p", {}, "No other node depends on it.")];
  return [html("p", {}, `${counted(names.length, "node")} below it ${consequence}:`), nameList(names)];
}

/**
 * @param {Replies["rerun-preview"]} preview
 * @param {string} usualDate which goes without saying
 */
const previewNote = ({ instances, left_alone: parked }, usualDate) => [
  html("p", {}, `This starts ${counted(instances.length, "run")}, in this order, with one try each:`),
  nameList(instances.map(({ node, bizdate }) => (bizdate === usualDate ? node : `${node} ${isoDate(bizdate)}`))),
  html(
    "p",
    { class: "quiet" },
    parked.length > 0 && `It leaves out ${counted(parked.length, "parked node")}. `,
    "Readers see the old rows until the new ones are whole. An older date that the source no longer has is kept.",
  ),
];

/** @param {object} request */
async function queueRerun(request) {
  const { instances } = await call("rerun", { ...request, wait: false });
  return `Queued ${counted(instances.length, "run")}`;
}

export async function rerunFailed() {
  const request = { failed: true };
  const explanation = previewNote(await call("rerun-preview", request), "");
  ask("Rerun all that failed, and what it blocks?", explanation, "Rerun", () => queueRerun(request));
}

/**
 * @param {Item} item
 * @param {string} date
 */
export async function rerun({ name }, date) {
  const request = { nodes: [name], date };
  const previews = await Promise.all([false, true].map((only) => call("rerun-preview", { ...request, only })));
  const only = html("input", { id: "only", type: "checkbox" });
  const effect = html("div");
  const explain = () => effect.replaceChildren(...previewNote(previews[Number(only.checked)], date));
  only.addEventListener("change", explain);
  explain();
  const choice =
    previews[0].instances.length > previews[1].instances.length &&
    html("label", { class: "check" }, only, "Only this node, without those above and below it");
  ask(`Rerun ${name} for ${isoDate(date)}?`, [effect, choice], "Rerun", () =>
    queueRerun({ ...request, only: only.checked }),
  );
}

/** @param {Item} item */
export async function pause(item) {
  ask(
    `Pause ${item.name}?`,
    [
      html("p", {}, "Its dates are held from now on, and run in order once it is resumed. A run under way goes on."),
      ...descendantsNote(item, "will wait"),
    ],
    "Pause",
    () => call("pause", { nodes: [item.name] }).then(() => `Paused ${item.name}`),
  );
}

/** @param {Item} item */
export async function resume(item) {
  const past =
    item.row.recurrence === "paused"
      ? "The dates that were held start now, in order."
      : `The dates that went by under ${item.row.recurrence} are not made up.`;
  ask(
    `Resume ${item.name}?`,
    [html("p", {}, `It follows its schedule again. ${past}`), ...descendantsNote(item, "can go on too")],
    "Resume",
    () => call("resume", { nodes: [item.name] }).then(() => `Resumed ${item.name}`),
  );
}

/**
 * @param {Item} item
 * @param {string} date
 */
export async function cancel(item, date) {
  ask(
    `Cancel ${item.name} for ${isoDate(date)}?`,
    [
      html(
        "p",
        {},
        item.about.kind === "shell"
          ? "If its command is running, it is stopped. What it has done so far stays done. "
          : "If it is running, it and its queries are stopped. The target stays as it was, unless it has committed. ",
        "This date does not run again until someone reruns it.",
      ),
      ...descendantsNote(item, "will wait until then"),
    ],
    "Cancel the run",
    async () => {
      const { instances } = await call("cancel", { nodes: [item.name], date });
      return instances.length > 0 ? `${item.name} ${isoDate(date)}: ${instances[0].state}` : "It had already ended";
    },
  );
}
