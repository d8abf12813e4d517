"use strict";

/** Replays some frames as a dot in even motion: where each frame drew it, above where it should have been. */
class Dot {
  /** The frames on each side of the centre. The page's data keeps as many about its worst hops. */
  static CONTEXT = 45;

  constructor(canvas, colour) {
    Object.assign(this, { canvas, colour, steps: [], clock: 0, pace: 1, playing: false, last: null });
  }

  /** Takes the unbroken run of frames about `centre`, and gives its first and last second if it has a step. */
  load(stream, centre) {
    const joined = (at) => stream.joined[at];
    let [from, to] = [centre, centre];
    while (centre - from < Dot.CONTEXT && joined(from)) from--;
    while (to - centre < Dot.CONTEXT && joined(to + 1)) to++;
    let [shown, posed] = [0, 0];
    this.steps = [{ shown, posed, hop: false }];
    for (let at = from; at <= to; at++) {
      const [step, error] = [stream.step[at], stream.error[at]];
      if (error === null || !(step > 0)) continue;
      shown += step;
      posed += step + error;
      this.steps.push({ shown, posed, hop: isHop(error) });
    }
    this.clock = 0;
    this.draw();
    return shown > 0 ? [stream.time[from], stream.time[to]] : null;
  }

  play(playing) {
    Object.assign(this, { playing, last: null });
    cancelAnimationFrame(this.request);
    const tick = (now) => {
      const length = this.steps.at(-1)?.shown || 1;
      this.clock = (this.clock + (now - (this.last ?? now)) * this.pace) % length;
      this.last = now;
      this.draw();
      this.request = requestAnimationFrame(tick);
    };
    if (playing) this.request = requestAnimationFrame(tick);
  }

  draw() {
    const { canvas, steps } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    if (steps.length < 2) return;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "13px system-ui, sans-serif";
    const length = Math.max(steps.at(-1).shown, steps.at(-1).posed);
    const x = (millis) => 20 + ((width - 40) * millis) / length;
    const current = steps.findLast((step) => step.shown <= this.clock) ?? steps[0];
    for (const [label, key, y, ink] of [["as drawn", "posed", 0.36, "line"], ["as it should be", "shown", 0.64, "good"]]) {
      const [faint, bad] = [this.colour("faint"), this.colour("bad")];
      pen.fillStyle = faint;
      pen.fillText(label, 12, y * height + (key === "posed" ? -22 : 31));
      for (const step of steps) {
        pen.fillStyle = step.hop && key === "posed" ? bad : faint;
        const reach = step.hop && key === "posed" ? 9 : 5;
        pen.fillRect(x(step[key]) - 0.75, y * height - reach, 1.5, 2 * reach);
      }
      pen.fillStyle = this.colour(ink);
      pen.beginPath();
      pen.arc(x(current[key]), y * height, 12, 0, 2 * Math.PI);
      pen.fill();
    }
  }
}
