
/** A hop within this many CSS pixels of the pointer draws the cursor to it. */
const SNAP = 12;

/** The first place in a sorted list whose key is not below `value`. */
function firstFrom(list, value, key = (each) => each) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(list[middle]) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Joins only frames that followed each other. A frame with no neighbour is drawn as a short dash. */
function joinedPath(stream) {
  return (plot, series, first, last) => {
    const [stroke, clip, values] = [new Path2D(), new Path2D(), plot.data[series]];
    clip.rect(plot.bbox.left, plot.bbox.top, plot.bbox.width, plot.bbox.height);
    let isDown = false;
    for (let at = Math.max(first - 1, 0); at <= Math.min(last + 1, values.length - 1); at++) {
      isDown &&= stream.joined[at];
      if (values[at] === null) continue;
      const [x, y] = [plot.valToPos(stream.time[at], "x", true), plot.valToPos(values[at], "y", true)];
      if (!isDown) stroke.moveTo(x - 1.5 * devicePixelRatio, y);
      stroke.lineTo(x, y);
      isDown = true;
    }
    return { stroke, clip };
  };
}

/** Shades each pause, and names it above the plot where the word has room. */
function drawPauses(plot, pauses) {
  const { ctx: pen, bbox: { left, top, width, height } } = plot;
  pen.save();
  Object.assign(pen, { font: `${12 * devicePixelRatio}px system-ui, sans-serif`, textAlign: "center", textBaseline: "bottom" });
  const room = pen.measureText("paused").width + 6 * devicePixelRatio;
  const inView = ([from, to]) => Math.min(to, plot.scales.x.max) - Math.max(from, plot.scales.x.min);
  // A long pause often begins with a flicker of short ones, which must not take its label.
  const longest = (pauses.reduce((most, pause) => Math.max(most, inView(pause)), 0) * width) / (plot.scales.x.max - plot.scales.x.min);
  let free = 0;
  for (const pause of pauses) {
    const [from, to] = pause.map((second) => plot.valToPos(second, "x", true));
    if (to < left || from > left + width) continue;
    const [start, end] = [Math.max(from, left), Math.min(to, left + width)];
    pen.fillStyle = "#8884";
    pen.fillRect(start, top, Math.max(end - start, 2), height);
    const centre = Math.min((start + end) / 2, left + width - room / 2);
    if (centre - room / 2 < free || end - start < longest / 4) continue;
    pen.fillStyle = colour("faint");
    pen.fillText("paused", centre, top - 1);
    free = centre + room / 2;
  }
  pen.restore();
}

/** Moves the cursor onto the nearest marked frame, if one is close. */
function snapTo(stream) {
  return (plot, left, top) => {
    if (left < 0) return [left, top];
    const next = firstFrom(stream.marks, plot.posToVal(left, "x"), (mark) => stream.time[mark.at]);
    const near = stream.marks.slice(Math.max(next - 1, 0), next + 1)
      .map((mark) => plot.valToPos(stream.time[mark.at], "x"))
      .filter((x) => Math.abs(x - left) <= SNAP && x >= 0 && x <= plot.over.clientWidth)
      .sort((one, other) => Math.abs(one - left) - Math.abs(other - left));
    return [near[0] ?? left, top];
  };
}

/** One finger moves the view and two zoom it: each keeps the second that it came down on. */
function followTouches(plot, zoom) {
  const held = new Map();
  const place = (event) => event.clientX - plot.over.getBoundingClientRect().left;
  plot.over.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") return;
    held.set(event.pointerId, { x: place(event), second: plot.posToVal(place(event), "x") });
    plot.setCursor({ left: place(event), top: event.offsetY }, true, true);
  });
  plot.over.addEventListener("pointermove", (event) => {
    if (!held.has(event.pointerId)) return;
    held.get(event.pointerId).x = place(event);
    const [one, other] = held.values();
    const [width, { min, max }] = [plot.over.clientWidth, plot.scales.x];
    const perPixel = other ? (other.second - one.second) / (other.x - one.x) : (max - min) / width;
    const from = one.second - one.x * perPixel;
    if (perPixel > 0 && Number.isFinite(perPixel)) zoom(from, from + width * perPixel);
  });
  for (const end of ["pointerup", "pointercancel"]) plot.over.addEventListener(end, (event) => held.delete(event.pointerId));
}

/**
 * Plots `lines` of `stream` in `parent`. Each is a label, its values and its style. `least` is the range that the y axis
 * always covers. `zoom` is called with the seconds that the user asks for, or with none for the whole run.
 */
function makePlot(parent, stream, { height, least, lines, zoom }) {
  const rule = { stroke: () => colour("rule"), width: 1 };
  const axis = (unit) => ({
    stroke: () => colour("faint"), grid: rule, ticks: rule, values: (_, ticks) => ticks.map((tick) => `${+tick.toFixed(4)} ${unit}`),
  });
  const widest = (labels) => Math.max(...labels.map((label) => label.length)) * 7;
  const shown = (digits, unit) => (_, value) => (value === null ? "–" : `${value.toFixed(digits)} ${unit}`);
  const series = lines.map(([label, , style]) => ({
    label, width: 1.25, paths: joinedPath(stream), value: shown(2, "ms"), points: { show: false }, ...style,
  }));
  const options = {
    width: parent.clientWidth,
    height,
    cursor: {
      sync: { key: "frames" }, y: false, move: snapTo(stream), drag: { x: true, setScale: false },
      bind: { dblclick: () => () => zoom() },
    },
    scales: {
      x: { time: false },
      y: { range: (_, min, max) => [Math.min(min * 1.1, least[0]), Math.max(max * 1.1, least[1])] },
    },
    axes: [
      { ...axis("s"), size: 30, space: (_, __, ___, max) => widest([`${max.toFixed(3)} s`]) + 12 },
      { ...axis("ms"), size: (_, labels) => Math.max(58, widest(labels ?? [""]) + 16) },
    ],
    series: [{ label: "time", value: shown(3, "s") }, ...series],
    hooks: {
      drawAxes: [(self) => drawPauses(self, stream.pauses)],
      setSelect: [(self) => {
        const { left, width } = self.select;
        if (width > 2) zoom(self.posToVal(left, "x"), self.posToVal(left + width, "x"));
        self.setSelect({ width: 0, height: 0 }, false);
      }],
    },
  };
  const plot = new uPlot(options, [stream.time, ...lines.map(([, values]) => values)], parent);
  followTouches(plot, zoom);
  return plot;
}
