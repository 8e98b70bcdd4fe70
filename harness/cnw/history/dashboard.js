// Draws the dashboard from the data in its page. All of that goes in as text, and never as markup.
"use strict";

const { commits, series } = JSON.parse(document.getElementById("data").textContent);
const filters = document.getElementById("filters");
const CHOICES = ["benchmark", "kernel", "layout", "machine"];
const SHOWS = {
  "": () => true,
  worse: (metric) => metric.loss > 0,
  better: (metric) => metric.loss < 0,
  changed: (metric) => metric.levels.length > 1,
};
const AT_A_TIME = 50;
const MOST_DOTS = 200;
const ENDLESS = 1e9;
let matching = [];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
const commitAt = (metric, at) => commits[metric.places[at]];

function change(loss) {
  if (!loss) return "";
  const size = Math.abs(loss) >= ENDLESS ? "" : `${(100 * Math.abs(loss)).toFixed(1)}% `;
  return size + (loss > 0 ? "worse" : "better");
}

// The scale spans at least a tenth of the value, so that a level line looks level.
function scales(metric, box) {
  const least = metric.values.reduce((a, b) => Math.min(a, b));
  const most = metric.values.reduce((a, b) => Math.max(a, b));
  const room = Math.max(0.1 * (Math.abs(most) || 1) - (most - least), 0) / 2;
  const low = least >= 0 ? Math.max(least - room, 0) : least - room;
  const high = most + room;
  const steps = Math.max(metric.values.length - 1, 1);
  return {
    low,
    high,
    x: (at) => box.left + (at * (box.right - box.left)) / steps,
    y: (value) => box.bottom - ((value - low) * (box.bottom - box.top)) / (high - low),
  };
}

function marks(metric, box, { x, y }) {
  const upright = (style, at) =>
    svg("line", { class: style, x1: x(at - 0.5), x2: x(at - 0.5), y1: box.top, y2: box.bottom });
  const points = metric.values.map((value, at) => `${x(at).toFixed(1)},${y(value).toFixed(1)}`);
  const last = metric.values.length - 1;
  return [
    ...metric.levels.slice(1).map(([start]) => upright("change", start)),
    ...Object.keys(metric.tools).map((at) => upright("tool", Number(at))),
    svg("polyline", { class: "values", points: points.join(" ") }),
    svg("circle", { cx: x(last), cy: y(metric.values[last]), r: 2 }),
  ];
}

function sparkline(metric) {
  const box = { left: 3, right: 177, top: 3, bottom: 31 };
  return svg("svg", { width: 180, height: 34 }, ...marks(metric, box, scales(metric, box)));
}

function chart(metric) {
  const box = { left: 70, right: 1080, top: 12, bottom: 200 };
  const scale = scales(metric, box);
  const { x, y } = scale;
  const last = metric.values.length - 1;
  const label = (words, left, top, anchor) => svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  const axes = [scale.low, (scale.low + scale.high) / 2, scale.high].flatMap((value) => [
    svg("line", { class: "axis", x1: box.left, x2: box.right, y1: y(value), y2: y(value) }),
    label(number(value), box.left - 8, y(value) + 4, "end"),
  ]);
  const levels = metric.levels.map(([start, value], at) => {
    const end = (metric.levels[at + 1]?.[0] ?? last + 1) - 1;
    return svg("line", { class: "level", x1: x(start), x2: x(end), y1: y(value), y2: y(value) });
  });
  const dots = metric.values.map((value, at) =>
    svg(
      "circle",
      { cx: x(at), cy: y(value), r: 3, opacity: last < MOST_DOTS ? 1 : 0 },
      svg("title", {}, point(metric, at)),
    ),
  );
  const ends = [
    label(commitAt(metric, 0).commit, box.left, 220, "start"),
    label(commitAt(metric, last).commit, box.right, 220, "end"),
  ];
  return svg("svg", { viewBox: "0 0 1100 228" }, ...axes, ...levels, ...marks(metric, box, scale), ...dots, ...ends);
}

function point(metric, at) {
  const { commit, started, runs } = commitAt(metric, at);
  const figure = `${number(metric.values[at])} ${metric.unit}, n = ${metric.samples[at]}`;
  return `${commit}, ${started.slice(0, 10)}: ${figure} (run ${runs.join(", ")})`;
}

function details(metric) {
  const events = [
    ...metric.levels.slice(1).map(([start, value], at) => {
      const words = `the level moves from ${number(metric.levels[at][1])} to ${number(value)}`;
      return [start, words];
    }),
    ...Object.entries(metric.tools).map(([at, names]) => [Number(at), `a change of ${names.join(" and ")}`]),
  ].sort(([a], [b]) => b - a);
  const about = `${metric.command}; ${metric.machine}; in ${metric.unit}, and ${metric.better} is better`;
  const list = events.map(([at, words]) => html("li", {}, `${point(metric, at)}: ${words}`));
  const cell = html("td", { colspan: 6 }, html("small", {}, about), chart(metric), html("ul", {}, ...list));
  return html("tr", { class: "detail" }, cell);
}

function line(metric) {
  const [since] = metric.levels.at(-1);
  const tools = metric.tools[since] ? `with a change of ${metric.tools[since].join(" and ")}` : "";
  const latest = `${number(metric.values.at(-1))} ${metric.unit}`;
  const row = html(
    "tr",
    { class: "metric", tabindex: 0 },
    html("td", {}, metric.test, html("small", {}, metric.machine)),
    html("td", {}, metric.kernel, html("small", {}, metric.layout)),
    html("td", {}, sparkline(metric)),
    html("td", { class: "number" }, latest, html("small", {}, `${metric.kind}; n = ${metric.samples.at(-1)}`)),
    html("td", { class: `number ${metric.loss > 0 ? "worse" : "better"}` }, change(metric.loss)),
    html("td", {}, since ? commitAt(metric, since).commit : "", html("small", {}, tools)),
  );
  row.onclick = () =>
    row.nextSibling?.className === "detail" ? row.nextSibling.remove() : row.after(details(metric));
  row.onkeydown = (event) => event.key === "Enter" && row.click();
  return row;
}

function showMore() {
  const body = document.getElementById("metrics");
  const before = body.querySelectorAll(".metric").length;
  const shown = Math.min(before + AT_A_TIME, matching.length);
  body.append(...matching.slice(before, shown).map(line));
  document.getElementById("count").textContent = `${shown} of ${matching.length} shown.`;
  document.getElementById("more").hidden = shown === matching.length;
}

function filter() {
  const chosen = Object.fromEntries(new FormData(filters));
  const words = chosen.search.toLowerCase().split(" ");
  matching = series.filter((metric) => {
    const text = `${metric.test} ${metric.kernel} ${metric.layout}`.toLowerCase();
    const isChosen = CHOICES.every((name) => !chosen[name] || chosen[name] === metric[name]);
    return isChosen && SHOWS[chosen.show](metric) && words.every((word) => text.includes(word));
  });
  document.getElementById("metrics").replaceChildren();
  showMore();
}

for (const name of CHOICES) {
  const values = [...new Set(series.map((metric) => metric[name]))].sort();
  const options = values.map((value) => html("option", { value }, value));
  filters.elements[name].append(html("option", { value: "" }, "all"), ...options);
}
const runs = commits.reduce((count, commit) => count + commit.runs.length, 0);
document.getElementById("summary").textContent = series.length
  ? `Runs: ${runs}. Commits: ${commits.length}. Figures: ${series.length}. ` +
    `Regressions: ${series.filter(SHOWS.worse).length}.`
  : "There are no runs yet: `cnw survey` makes one.";
filters.oninput = filter;
filters.onsubmit = (event) => event.preventDefault();
document.getElementById("more").onclick = showMore;
filter();
