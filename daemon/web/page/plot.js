import { html, svg } from "./dom.js";
import { addDays, isoDate, midnight, monthName } from "./format.js";
import { choose } from "./route.js";

const size = { width: 280, height: 72, axis: 15 };
const mostDays = 60;

/**
 * A bar for each date, from its last successful run. A date with none leaves a gap.
 * @param {string} title
 * @param {Run[]} runs newest first
 * @param {(run: Run) => number | null} measure
 * @param {(value: number) => string} format
 * @param {string} chosenDate
 */
export function plot(title, runs, measure, format, chosenDate) {
  const successes = runs.filter((run) => run.state === "succeeded" && measure(run) !== null);
  const byDate = new Map(successes.reverse().map((run) => [run.bizdate, run]));
  const known = [...byDate.keys()].sort();
  if (known.length === 0) return null;
  const newest = known[known.length - 1];
  const last = chosenDate <= addDays(newest, -mostDays) ? addDays(chosenDate, mostDays / 2) : newest;
  const span = (midnight(last).getTime() - midnight(known[0]).getTime()) / 86400000 + 1;
  const days = Math.min(Math.max(span, 14), mostDays);
  const dates = Array.from({ length: days }, (_, index) => addDays(last, index + 1 - days));
  const bars = dates.flatMap((date, index) => {
    const run = byDate.get(date);
    return run ? [{ date, index, node: run.node, value: Number(measure(run)) }] : [];
  });
  if (bars.length === 0) return null;
  const greatest = Math.max(...bars.map((bar) => bar.value));
  const shown = bars.find((bar) => bar.date === chosenDate) || bars[bars.length - 1];
  const pitch = size.width / days;
  const day = (/** @type {string} */ date) => `${Number(date.slice(6))} ${monthName(date)}`;
  const baseline = size.height + size.axis - 2;
  return html(
    "figure",
    {},
    html("figcaption", {}, html("span", {}, `${title} on ${day(shown.date)}`), html("b", {}, format(shown.value))),
    svg(
      "svg",
      {
        viewBox: `0 0 ${size.width} ${size.height + size.axis}`,
        role: "img",
        "aria-label": `${title}: ${bars.map((bar) => `${day(bar.date)} ${format(bar.value)}`).join(", ")}`,
      },
      ...bars.map(({ date, index, node, value }) => {
        const height = Math.max((value / (greatest || 1)) * size.height, 1);
        return svg(
          "rect",
          {
            class: date === shown.date ? "bar chosen" : "bar",
            x: index * pitch + pitch * 0.12,
            y: size.height - height,
            width: pitch * 0.76,
            height,
            rx: 1.5,
            click: () => choose(node, date),
          },
          svg("title", {}, `${isoDate(date)}: ${format(value)}`),
        );
      }),
      svg("text", { y: baseline }, day(dates[0])),
      svg("text", { x: size.width / 2, y: baseline, "text-anchor": "middle" }, `highest ${format(greatest)}`),
      svg("text", { x: size.width, y: baseline, "text-anchor": "end" }, day(last)),
    ),
  );
}
