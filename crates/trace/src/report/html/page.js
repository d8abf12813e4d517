
// Every string from the data goes in as text, and never as markup.
const { streams, comparison } = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const isHop = (error) => Math.abs(error) > 1;
const isKnown = (values) => values.some((value) => value !== null);
const seconds = (from, to) => `${from.toFixed(2)} to ${to.toFixed(2)} s`;
/** The seconds that are shown on each side of a single frame, and the fewest that a plot shows. */
const MARGIN = 0.5;
const CLOSEST = 0.02;
/** The bursts of a verdict that get a button each. */
const BURST_BUTTONS = 6;
const TERMS = [
  ["missed frame", "A missed frame was not shown at the refresh that it was drawn for."],
  ["hop", "A hop is a frame in which things jump or lag by over 1 ms of their motion."],
  ["skip", "A skip is a refresh for which no frame was started."],
  ["step", "A step is the time from one frame to the next."],
];

const dot = new Dot($("dot"), colour);
let stream;
let plots = [];
/** The seconds in view. */
let view = [0, 0];
/** The mark that the user went to last. A change of view by any other means forgets it. */
let current = null;

function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[children].flat());
  return made;
}

const timeOf = (mark) => stream.time[mark.at];
const harmOf = (mark) => Math.abs(stream.error[mark.at] ?? stream.step[mark.at] ?? 0);
const marksInView = () => stream.marks.filter((mark) => timeOf(mark) >= view[0] && timeOf(mark) <= view[1]);
const worstOf = (marks) => marks.reduce((worst, mark) => (harmOf(mark) > harmOf(worst) ? mark : worst), marks[0]);

/** Shows those seconds, kept within the run. With none, the whole run. */
function zoom(min = -Infinity, max = Infinity, mark = null) {
  const [first, last] = [stream.time[0], Math.max(stream.time.at(-1), stream.time[0] + 0.001)];
  const length = Math.min(Math.max(max - min, CLOSEST), last - first);
  const from = Math.max(first, Math.min(min, last - length));
  view = [from, from + length];
  current = mark;
  for (const plot of plots) plot.setScale("x", { min: view[0], max: view[1] });
  $("range").value = seconds(...view);
  $("mark").textContent = mark ? describe(mark) : "";
  $("next").disabled = !neighbour(1);
  $("previous").disabled = !neighbour(-1);
  const replayed = dot.load(stream, (mark ?? worstOf(marksInView()))?.at ?? firstFrom(stream.time, view[0]));
  $("replayed").textContent = replayed
    ? `This replays ${seconds(...replayed)}, around the ${mark ? "chosen" : "worst"} frame in view.`
    : "There is nothing to replay here: it needs animation times and shown times.";
}

function scale(factor) {
  const [centre, half] = [current ? timeOf(current) : (view[0] + view[1]) / 2, ((view[1] - view[0]) / 2) * factor];
  zoom(centre - half, centre + half, current);
}

function move(share) {
  const by = (view[1] - view[0]) * share;
  zoom(view[0] + by, view[1] + by);
}

function describe(mark) {
  const error = stream.error[mark.at];
  const what = [mark.loss && `a ${mark.loss}`, isHop(error) && `a hop of ${error.toFixed(1)} ms`].filter(Boolean);
  const cause = mark.verdict === null ? "" : ` ${stream.verdicts[mark.verdict].title}.`;
  return `At ${timeOf(mark).toFixed(3)} s: ${what.join(" and ")}.${cause}`;
}

/** The mark after the current one, or before it. With no current one, the first or the last from the view on. */
function neighbour(direction) {
  const { marks } = stream;
  if (current) return marks[firstFrom(marks, current.at, (mark) => mark.at) + direction];
  return direction > 0 ? marks.find((mark) => timeOf(mark) >= view[0]) : marks.findLast((mark) => timeOf(mark) <= view[1]);
}

function goTo(mark) {
  if (!mark) return;
  const half = Math.min((view[1] - view[0]) / 2, MARGIN);
  zoom(timeOf(mark) - half, timeOf(mark) + half, mark);
  // The plots take their new scales in a microtask.
  queueMicrotask(() => plots.forEach((plot) => plot.setCursor({ left: plot.valToPos(timeOf(mark), "x"), top: 1 })));
}

function plot(id, height, least, lines, otherwise) {
  const known = lines.filter(([, values]) => isKnown(values));
  $(id).replaceChildren();
  if (known.length === 0) $(id).append(element("p", otherwise, { className: "unknown" }));
  else plots.push(makePlot($(id), stream, { height, least, lines: known, zoom }));
}

function burstButton({ from_s: from, to_s: to }) {
  const onclick = () => {
    zoom(from - MARGIN, to + MARGIN);
    $("timeline").scrollIntoView({ block: "nearest" });
  };
  const [start, end] = [from.toFixed(1), to.toFixed(1)];
  return element("button", start === end ? `${start} s` : `${start} to ${end} s`, { onclick });
}

function verdictCard(verdict, rank) {
  const isShort = verdict.burst_count <= BURST_BUTTONS;
  const when = element("span", isShort ? "When:" : `The worst of ${verdict.burst_count} bursts:`, { className: "hint" });
  return element("li", [
    element("h3", `${rank + 1}. ${verdict.title}`),
    element("p", verdict.evidence),
    element("p", [element("b", "What to do: "), verdict.advice]),
    element("div", [when, ...(isShort ? verdict.bursts : [verdict]).map(burstButton)], { className: "bar" }),
  ], { className: verdict.minor ? "minor" : "" });
}

function showText() {
  $("source").textContent = stream.source;
  $("conclusion").textContent = stream.conclusion;
  $("conclusion").className = stream.clean ? "clean" : "";
  const said = [stream.conclusion, ...stream.verdicts.map(({ evidence }) => evidence)].join(" ");
  $("terms").textContent = TERMS.filter(([term]) => said.includes(term)).map(([, meaning]) => meaning).join(" ");
  $("verdicts").replaceChildren(...stream.verdicts.map(verdictCard));
  $("notes").replaceChildren(...stream.notes.map((note) => element("p", note)));
  $("figures").replaceChildren(...stream.figures.map(({ label, value, meaning }) =>
    element("div", [element("dt", label), element("dd", value), element("dd", element("small", meaning))])));
  const noun = isKnown(stream.error) ? "hop" : "loss";
  for (const [id, word] of [["previous", "Previous"], ["next", "Next"], ["worst", "Worst"]]) $(id).textContent = `${word} ${noun}`;
  $("worst").disabled = stream.marks.length === 0;
}

function showPlots() {
  for (const old of plots) old.destroy();
  plots = [];
  const ink = (name) => () => colour(name);
  const dots = { stroke: ink("bad"), paths: () => null, points: { show: true, size: 5, fill: ink("bad") } };
  const losses = stream.time.map(() => null);
  for (const { at, loss } of stream.marks) if (loss) losses[at] = stream.step[at] ?? stream.budget[at];
  plot("error", 190, [-2, 2], [
    ["error", stream.error, { stroke: ink("line") }],
    ["hop", stream.error.map((error) => (isHop(error) ? error : null)), dots],
  ], "Unknown: the file does not say when frames were shown.");
  plot("budget", 190, [0, 1], [
    [stream.has_shown_times ? "step on the display" : "step", stream.step, { stroke: ink("good") }],
    ["CPU", stream.cpu, { stroke: ink("second") }],
    ["GPU", stream.gpu, { stroke: ink("line") }],
    ["budget", stream.budget, { stroke: ink("ink"), dash: [5, 4] }],
    ["loss", losses, dots],
  ], "Unknown: the file does not have these times.");
  // The golden angle keeps the hues of any number of passes apart.
  const hue = (place) => ({ stroke: `hsl(${215 + place * 137.5} 62% 50%)` });
  $("gpu-passes").hidden = stream.passes.length === 0;
  plot("passes", 170, [0, 1], stream.passes.map(([name, lengths], place) => [name, lengths, hue(place)]), "");
}

function show(chosen) {
  stream = chosen;
  // Whether each plotted frame came right after the one before: none was thinned out between, and no pause lay there.
  stream.joined = stream.index.map((index, at) => index === stream.index[at - 1] + 1);
  for (const [from, to] of stream.pauses) {
    for (let at = firstFrom(stream.time, from) + 1; stream.time[at] <= to; at++) stream.joined[at] = false;
  }
  showText();
  showPlots();
  zoom();
}

function showComparison({ conclusion, columns, rows }) {
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  $("comparison").hidden = false;
  $("better").textContent = conclusion;
  $("comparison").querySelector("thead").append(row("th", ["", ...columns, "change"]));
  $("comparison").querySelector("tbody").append(...rows.map((cells) => row("td", cells)));
}

function play(playing) {
  dot.play(playing);
  $("play").textContent = playing ? "Pause" : "Play";
}

/** Makes the page agree with its menus, which the browser may have restored on Back. */
function followMenus() {
  const chosen = streams[$("stream").selectedIndex];
  if (chosen !== stream) show(chosen);
  dot.pace = Number($("pace").value);
}

const summary = ({ verdicts, conclusion }) => verdicts[0]?.title ?? conclusion.split(/[:,]/)[0];
$("stream").append(...streams.map((each) => element("option", streams.length > 1 ? `${each.name} – ${summary(each)}` : each.name)));
$("stream").onchange = $("pace").onchange = followMenus;
addEventListener("pageshow", () => setTimeout(followMenus));

const actions = {
  previous: () => goTo(neighbour(-1)),
  next: () => goTo(neighbour(1)),
  worst: () => goTo(worstOf(marksInView()) ?? worstOf(stream.marks)),
  closer: () => scale(0.5),
  wider: () => scale(2),
  whole: () => zoom(),
  play: () => play(!dot.playing),
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
const keys = new Map([
  ["p", actions.previous], ["n", actions.next], ["w", actions.worst], ["+", actions.closer], ["=", actions.closer],
  ["-", actions.wider], ["0", actions.whole], ["arrowleft", () => move(-0.25)], ["arrowright", () => move(0.25)],
]);
addEventListener("keydown", (event) => {
  const action = keys.get(event.key.toLowerCase());
  if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLSelectElement) return;
  event.preventDefault();
  action();
});
addEventListener("resize", () => {
  for (const each of plots) each.setSize({ width: each.root.parentElement.clientWidth, height: each.height });
  dot.draw();
});

if (comparison) showComparison(comparison);
followMenus();
play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
