// Fills the page from the run's data. Strings only ever become text nodes, never markup.

const byId = (id) => document.getElementById(id);
const formatCount = (count) => count.toLocaleString("en");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function swatch(stage) {
  const node = element("span", "swatch");
  node.style.background = colourOf(stage);
  return node;
}

function showSummary({ summary, inputs }) {
  for (const [id, text] of Object.entries(summary)) byId(id).textContent = text;
  const imaged = inputs.filter((input) => !input.failed && !input.stopped).length;
  byId("imaged").textContent = `${formatCount(imaged)} of ${formatCount(inputs.length)}`;
  byId("imaged").classList.toggle("failed", imaged < inputs.length);
}

function showTimeline({ timeline: data, stages }) {
  const timeline = new Timeline(byId("timeline"), byId("tooltip"), data);
  byId("zoom-in").onclick = () => timeline.zoom(2);
  byId("zoom-out").onclick = () => timeline.zoom(0.5);
  byId("zoom-all").onclick = () => timeline.showAll();
  byId("legend").append(...stages.map(({ name }) => element("li", "", swatch(name), name)));
  byId("dropped").hidden = data.droppedSpans === 0;
  byId("dropped").textContent =
    `The timeline shows the first ${formatCount(data.spans.length)} spans; ` +
    `${formatCount(data.droppedSpans)} later ones were dropped. The table counts them all.`;
}

function showStages({ stages }) {
  const longestMs = Math.max(...stages.map((stage) => stage.totalMs));
  for (const stage of stages) {
    const row = (className, { cells, totalMs }, ...label) => {
      const bar = swatch(stage.name);
      bar.style.width = `${(100 * totalMs) / longestMs || 0}%`;
      const figures = cells.map((cell) => element("td", "", cell));
      return element("tr", className, element("td", "", ...label), ...figures,
                     element("td", "bar", bar));
    };
    const group = byId(stage.waiting ? "waiting" : "working");
    group.hidden = false;
    group.append(row("", stage, swatch(stage.name), stage.name),
                 ...stage.polarisations.map((part) => row("polarisation", part, part.name)));
  }
  byId("by-polarisation").onchange = ({ target }) =>
    byId("stages").classList.toggle("by-polarisation", target.checked);
}

function inputItem({ name, failed, stopped, outputs, details }) {
  const result = failed ? " failed" : stopped ? " left for --resume" : ` → ${outputs.join(", ")}`;
  return element("li", failed ? "failed" : "", element("strong", "", name), result,
                 ...details.map((line) => element("p", "quiet", line)));
}

// Failures come first, since a long batch shows only its first few inputs until asked.
function showInputs({ inputs }) {
  const shownAtFirst = 12;
  const ordered = [...inputs].sort((a, b) => b.failed - a.failed);
  const add = (some) => some.forEach((input) => byId("inputs").append(inputItem(input)));
  add(ordered.slice(0, shownAtFirst));
  const button = byId("all-inputs");
  button.hidden = inputs.length <= shownAtFirst;
  button.textContent = `Show all ${formatCount(inputs.length)}`;
  button.onclick = () => {
    add(ordered.slice(shownAtFirst));
    button.hidden = true;
  };
}

function showPreviews({ previews }) {
  byId("preview-section").hidden = previews.length === 0;
  for (const { title, png } of previews) {
    const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}`, alt: title });
    byId("previews").append(element("figure", "", image, element("figcaption", "", title)));
  }
}

const run = JSON.parse(byId("run").textContent);
for (const show of [showSummary, showTimeline, showStages, showInputs, showPreviews]) show(run);
