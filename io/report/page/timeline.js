// The timeline: a lane for each stream or thread, drawn on a canvas so that any number of spans
// stays quick to zoom and pan.

// Cool for moving data, warm for computing, grey for waiting.
const stageColours = {
  open: "#8d7b68", plan: "#b5a078", read: "#2f6fd6", upload: "#54b4ee",
  decode: "#c9b3f2", weight: "#f29cc3", sort: "#b565d8", grid: "#7448c2",
  degrid: "#4a2f8f", aggregate: "#f2c230", fft: "#e0493e", shift: "#f58f3b", clean: "#a8174f",
  reproject: "#b8621b",
  download: "#5fd0ae", write: "#238b57", publish: "#14603a", preview: "#a3c24a",
  wait_input: "#c3c9d3", wait_device: "#9aa3b1", wait_output: "#737d8d",
};
const colourOf = (stage) => stageColours[stage] ?? "#888888";

const axisPx = 24;
const lanePx = 26;
const spanPx = 18;
const narrowestViewMs = 0.001;

// With enough decimals to tell apart times that differ by `resolutionMs`.
function formatTime(ms, resolutionMs = ms / 100) {
  const [unit, size] = ms >= 1000 ? ["s", 1000] : ms >= 1 || ms === 0 ? ["ms", 1] : ["µs", 0.001];
  const decimals = ms === 0 ? 0 : Math.ceil(-Math.log10(resolutionMs / size) - 1e-9);
  return `${(ms / size).toFixed(Math.min(Math.max(decimals, 0), 9))} ${unit}`;
}

function describeSpan(span, lane) {
  const lines = [
    `${span.stage} ${span.pol}`,
    `${formatTime(span.duration)} on ${lane.name}`,
    `from ${formatTime(span.start, 0.001)}`,
  ];
  if (span.bytes > 0 && span.duration > 0) {
    const rate = (span.bytes / span.duration / 1e6)
      .toLocaleString("en", { maximumSignificantDigits: 3 });
    lines.push(`${span.bytes.toLocaleString("en")} bytes at ${rate} GB/s`);
  }
  return lines.join("\n");
}

class Timeline {
  constructor(canvas, tooltip, data) {
    Object.assign(this, { canvas, tooltip, data, context: canvas.getContext("2d") });
    this.lanes = data.lanes.map((name) => ({ name, spans: [] }));
    this.lastSpanMs = 0;
    for (const [lane, stage, start, duration, bytes, pol] of data.spans) {
      this.lanes[lane].spans.push({ stage: data.stageNames[stage], start, duration, bytes, pol });
      this.lastSpanMs = Math.max(this.lastSpanMs, start + duration);
    }
    this.wholeMs = Math.max(data.wallMs, this.lastSpanMs, narrowestViewMs);
    canvas.style.height = `${axisPx + this.lanes.length * lanePx}px`;
    this.listen();
    this.showAll();
  }

  get toMs() { return this.fromMs + this.viewMs; }
  get pxPerMs() { return (this.canvas.clientWidth - this.labelPx) / this.viewMs; }
  xAt(ms) { return this.labelPx + (ms - this.fromMs) * this.pxPerMs; }
  timeAt(x) { return this.fromMs + (x - this.labelPx) / this.pxPerMs; }

  show(fromMs, viewMs) {
    this.viewMs = viewMs;
    this.fromMs = Math.min(Math.max(fromMs, 0), this.wholeMs - viewMs);
    this.tooltip.hidden = true;
    this.requestDraw();
  }

  showAll() { this.show(0, this.wholeMs); }

  zoom(factor, aboutMs = this.fromMs + this.viewMs / 2) {
    const viewMs = Math.min(Math.max(this.viewMs / factor, narrowestViewMs), this.wholeMs);
    this.show(aboutMs - ((aboutMs - this.fromMs) * viewMs) / this.viewMs, viewMs);
  }

  listen() {
    const { canvas } = this;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 300), this.timeAt(event.offsetX));
      this.show(this.fromMs + event.deltaX / this.pxPerMs, this.viewMs);
    }, { passive: false });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons) this.show(this.fromMs - event.movementX / this.pxPerMs, this.viewMs);
      else this.pointAt(event);
    });
    canvas.addEventListener("pointerleave", () => { this.tooltip.hidden = true; });
    new ResizeObserver(() => this.requestDraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.requestDraw());
  }

  // The span under x, or else the nearest within a few pixels, so that thin ones can be read too.
  spanNear(lane, x) {
    const ms = this.timeAt(x);
    let nearest;
    let least = 3 / this.pxPerMs;
    for (const span of lane.spans) {
      const distance = Math.max(span.start - ms, ms - span.start - span.duration, 0);
      if (distance <= least) [nearest, least] = [span, distance];
    }
    return nearest;
  }

  pointAt({ offsetX, offsetY, clientX, clientY }) {
    const { tooltip } = this;
    const lane = this.lanes[Math.floor((offsetY - axisPx) / lanePx)];
    const span = lane && offsetX >= this.labelPx && this.spanNear(lane, offsetX);
    tooltip.hidden = !span;
    if (!span) return;
    tooltip.textContent = describeSpan(span, lane);
    tooltip.style.left = `${Math.min(clientX + 14, innerWidth - tooltip.offsetWidth - 24)}px`;
    tooltip.style.top = `${Math.min(clientY + 14, innerHeight - tooltip.offsetHeight - 8)}px`;
  }

  requestDraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  setInk(variable) {
    this.context.fillStyle = getComputedStyle(this.canvas).getPropertyValue(variable);
  }

  draw() {
    const { canvas, context, lanes } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    const labelWidths = lanes.map(({ name }) => context.measureText(name).width);
    this.labelPx = 16 + Math.ceil(Math.max(0, ...labelWidths));

    this.drawLanes();
    context.rect(this.labelPx, 0, canvas.clientWidth, canvas.clientHeight);
    context.clip();
    this.drawAxis();
    this.drawPeriod("start-up", 0, this.data.startupMs);
    if (this.data.droppedSpans > 0) {
      this.drawPeriod("spans not kept", this.lastSpanMs, this.wholeMs);
    }
    const firstTop = axisPx + (lanePx - spanPx) / 2;
    lanes.forEach((lane, row) => this.drawSpans(lane.spans, firstTop + row * lanePx));
  }

  drawLanes() {
    this.lanes.forEach((lane, row) => {
      const top = axisPx + row * lanePx;
      this.setInk(row % 2 ? "--card" : "--stripe");
      this.context.fillRect(0, top, this.canvas.clientWidth, lanePx);
      this.setInk("--ink");
      this.context.fillText(lane.name, 6, top + lanePx / 2);
    });
  }

  drawAxis() {
    const leastMs = 100 / this.pxPerMs;
    const decade = 10 ** Math.floor(Math.log10(leastMs));
    const stepMs = decade * [1, 2, 5, 10].find((factor) => factor * decade >= leastMs);
    for (let tick = Math.ceil(this.fromMs / stepMs); tick * stepMs < this.toMs; ++tick) {
      const x = Math.round(this.xAt(tick * stepMs));
      this.setInk("--rule");
      this.context.fillRect(x, 4, 1, this.canvas.clientHeight);
      this.setInk("--quiet");
      const label = formatTime(tick * stepMs, stepMs);
      const fits = x + 5 + this.context.measureText(label).width <= this.canvas.clientWidth;
      if (fits) this.context.fillText(label, x + 5, axisPx / 2);
    }
  }

  // Names a stretch with no spans, which would otherwise look like idleness.
  drawPeriod(name, fromMs, toMs) {
    const { canvas, context } = this;
    const left = Math.max(this.xAt(fromMs), this.labelPx);
    const width = Math.min(this.xAt(toMs), canvas.clientWidth) - left;
    if (width <= 0) return;
    this.setInk("--notice");
    context.fillRect(left, axisPx, width, canvas.clientHeight);
    this.setInk("--quiet");
    const spare = width - context.measureText(name).width;
    if (spare > 8) context.fillText(name, left + spare / 2, (axisPx + canvas.clientHeight) / 2);
  }

  drawSpans(spans, top) {
    const { context, pxPerMs, fromMs, toMs, labelPx } = this;
    const crowded = new Map();  // for each column of pixels, the share of it that each stage fills
    for (const { stage, start, duration } of spans) {
      if (start > toMs || start + duration < fromMs) continue;
      const left = labelPx + (Math.max(start, fromMs) - fromMs) * pxPerMs;
      const right = labelPx + (Math.min(start + duration, toMs) - fromMs) * pxPerMs;
      if (right - left >= 2) {
        context.fillStyle = colourOf(stage);
        context.fillRect(left, top, right - left - 0.5, spanPx);
        continue;
      }
      for (let x = Math.floor(left); x <= right; ++x) {
        const shares = crowded.get(x) ?? crowded.set(x, {}).get(x);
        shares[stage] = (shares[stage] ?? 1e-9) + Math.min(right, x + 1) - Math.max(left, x);
      }
    }
    crowded.forEach((shares, x) => this.drawColumn(shares, x, top));
  }

  // Stages too brief to draw are stacked by their share of the time, and paler the more is idle.
  drawColumn(shares, x, top) {
    const { context } = this;
    const busy = Object.values(shares).reduce((sum, share) => sum + share);
    context.globalAlpha = Math.min(0.4 + 0.6 * busy, 1);
    for (const stage of this.data.stageNames.filter((name) => name in shares)) {
      const height = (spanPx * shares[stage]) / busy;
      context.fillStyle = colourOf(stage);
      context.fillRect(x, top, 1, height);
      top += height;
    }
    context.globalAlpha = 1;
  }
}
