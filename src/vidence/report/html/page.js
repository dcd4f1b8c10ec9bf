"use strict";
// Users' text reaches the page only as text nodes and attribute values, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const SVG = "http://www.w3.org/2000/svg";
const COLOURS = 8;
const TIMELINE_LEVELS = 99;
const SECONDS_PER_KEY = 1;
const VERDICTS = { relevant: ["✓", "has the label"], wrong: ["✗", "lacks the label"], unjudged: ["?", "not judged"] };

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== null));
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const colour = (run) => `--run: var(--run${run % COLOURS})`;
const thousands = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${thousands(count)} ${noun}${count === 1 ? "" : "s"}`;

function clock(seconds) {
  const tenths = Math.round(seconds * 10), minutes = Math.floor(tenths / 600);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  return `${start}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

class Player {
  constructor(panel) {
    [this.panel, this.video, this.message] = [panel, panel.querySelector("video"), panel.querySelector("p")];
    this.video.addEventListener("loadedmetadata", () => (this.video.currentTime = this.late + this.time));
    this.video.addEventListener("error", () => this.tryNextAddress());
    this.video.addEventListener("timeupdate", () => this.video.readyState && this.follow(Math.max(this.video.currentTime - this.late, 0)));
    panel.querySelector("button").addEventListener("click", () => this.close());
    addEventListener("keydown", (event) => event.key === "Escape" && this.close());
  }

  seek(card, time, follow) {
    [this.time, this.late, this.follow, this.panel.hidden] = [time, data.pictureStarts[card.video], follow, false];
    this.panel.querySelector("b").textContent = `${card.item} at ${clock(time)}`;
    follow(time);
    if (this.number === card.video) {
      if (this.video.readyState) this.video.currentTime = this.late + time;
      return;
    }
    [this.number, this.addresses] = [card.video, [...data.videos[card.video]]];
    [this.video.hidden, this.message.hidden] = [false, true];
    this.tryNextAddress();
  }

  tryNextAddress() {
    if (this.addresses.length) {
      this.video.src = this.addresses.shift();
      return;
    }
    const bytes = data.videos[this.number][1].slice("file://".length).match(/%..|./g);
    const path = new TextDecoder().decode(Uint8Array.from(bytes, (b) => (b[1] ? parseInt(b.slice(1), 16) : b.charCodeAt(0))));
    this.message.textContent = `This browser cannot reach the file, or cannot play its format: ${path}`;
    [this.video.hidden, this.message.hidden, this.number] = [true, false, null];
  }

  close() {
    this.video.pause();
    this.panel.hidden = true;
  }
}
const player = new Player(document.getElementById("player"));

// Returns the drawing, and a function that moves its cursor.
function timeline(card) {
  const { levels, tenths, truth } = card.timeline;
  let sum = 0;
  const edges = tenths.map((step) => (sum += step) / 10), end = edges.at(-1) || 1;
  const steps = levels.map((level, n) => `V${TIMELINE_LEVELS + 5 - level}H${edges[n + 1]}`).join("");
  const cursor = svg("line", { y1: 0, y2: 120 }), tip = svg("title", {});
  const drawing = svg("svg", { class: "timeline", viewBox: `0 0 ${end} 120`, preserveAspectRatio: "none" }, tip,
    svg("path", { d: `M${edges[0]} 106${steps}V106Z` }),
    ...truth.map(([from, to]) => svg("rect", { x: from, y: 109, width: to - from, height: 11 })), cursor);
  let position;
  const follow = (time) => {
    position = time;
    fill(cursor, { x1: time, x2: time }, []);
    drawing.setAttribute("aria-valuenow", time);
  };
  follow(card.time);
  const timeAt = (event) => {
    const box = drawing.getBoundingClientRect();
    return ((event.clientX - box.left) / box.width) * end;
  };
  drawing.addEventListener("pointermove", (event) => (tip.textContent = clock(timeAt(event))));
  if (card.video !== null) {
    const seek = (time) => player.seek(card, Math.min(Math.max(time, 0), end), follow);
    fill(drawing, { tabindex: 0, role: "slider", "aria-label": `Time in ${card.item}`, "aria-valuemax": end }, []);
    drawing.addEventListener("click", (event) => seek(timeAt(event)));
    drawing.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1, Enter: 0 }[event.key];
      if (direction !== undefined) seek(position + direction * SECONDS_PER_KEY);
    });
  }
  return [drawing, follow];
}

function cardFigure(card) {
  const [line, follow] = card.timeline ? timeline(card) : [null, () => {}];
  const picture = data.pictures[card.picture];
  let image = picture ? html("img", { src: `data:image/webp;base64,${picture}`, alt: card.item }) : null;
  if (image && card.video !== null && card.time !== null) {
    image = html("button", { title: "Show this moment" }, image);
    image.addEventListener("click", () => player.seek(card, card.time, follow));
  }
  const [mark, meaning] = VERDICTS[card.verdict];
  const when = card.time === null ? "" : ` · ${clock(card.time)}`;
  return html("figure", { class: `card ${card.verdict}` }, image,
    html("figcaption", {},
      html("b", { title: card.item }, card.item), html("span", { class: "verdict", title: meaning }, mark),
      html("span", {}, `#${thousands(card.rank)}${when}`), html("span", { title: "score" }, card.score)),
    line);
}

function curves(task, subject) {
  const x = (recall) => 42 + 348 * recall, y = (precision) => 228 - 220 * precision;
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((tick) => [
    svg("path", { class: "grid", d: `M${x(0)} ${y(tick)}H${x(1)}M${x(tick)} ${y(0)}V${y(1)}` }),
    svg("text", { x: x(tick), y: y(0) + 15, "text-anchor": "middle" }, tick),
    svg("text", { x: x(0) - 5, y: y(tick) + 4, "text-anchor": "end" }, tick),
  ]);
  const isShown = ([run]) => task.runs[run] === subject.shown;
  const lines = [...subject.curves].sort((a, b) => isShown(a) - isShown(b)).map((curve) => {
    const [run, , steps] = curve;
    const points = steps.flatMap((step, n) => [n, n + 1].map((edge) => `${x(edge / steps.length)},${y(step / 100)}`));
    const look = { style: colour(run), class: isShown(curve) ? "shown" : "", "stroke-dasharray": run < COLOURS ? "none" : "5 3" };
    return svg("polyline", { points: points.join(" "), ...look }, svg("title", {}, task.runs[run]));
  });
  return [
    svg("svg", { class: "curves", viewBox: "0 0 400 262", role: "img", "aria-label": "Precision against recall" }, ...grid, ...lines,
      svg("text", { x: x(0.5), y: 259, "text-anchor": "middle" }, "recall"),
      svg("text", { transform: `translate(9 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, "precision")),
    html("ul", { class: "legend" }, ...subject.curves.map(([run, ap]) =>
      html("li", { style: colour(run) }, html("span", { class: "swatch" }), task.runs[run], html("span", {}, ap.toFixed(3))))),
  ];
}

function detail(task, subject) {
  const rule = subject.hasThreshold ? "at its threshold" : `in its top ${thousands(subject.positives)}`;
  const facts = [["run shown", subject.shown], ...subject.facts];
  const list = (name, title, ifEmpty) => [
    html("h4", {}, title),
    subject[name].length
      ? html("div", { class: `cards ${name}` }, ...subject[name].map((n) => cardFigure(subject.cards[n])))
      : html("p", { class: "note" }, ifEmpty),
  ];
  if (subject.cards.length) {
    facts.push([rule, `finds ${thousands(subject.found)} of ${thousands(subject.positives)}, with ${plural(subject.falseAlarmCount, "false alarm")}`]);
  }
  if (subject.unscored) facts.push(["not scored", `${plural(subject.unscored, "positive")}, counted as missed`]);
  const lists = [
    ...list("best", `Highest-scoring test ${task.unit}s`),
    ...list("falseAlarms", "Worst false alarms", `None ${rule}.`),
    ...list("misses", "Worst misses", `None among the scored ${task.unit}s ${rule}.`),
  ];
  const help = `Each picture is the ${task.unit}'s best-scoring frame, above its rank, time and score; ✓ means that the ${task.unit} has the label. `
    + "A timeline shows the score through the video, and any true intervals in green. Click it to see that moment.";
  return [
    html("h3", {}, subject.name),
    html("div", { class: "overview" }, ...(subject.curves.length ? curves(task, subject) : []),
      html("dl", { class: "facts" }, ...facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]))),
    ...(subject.cards.some((card) => card.timeline) ? [html("p", { class: "note" }, help)] : []),
    ...(subject.cards.length ? lists : []),
  ];
}

function sortable(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const before = heading.getAttribute("aria-sort"), rising = before ? before === "descending" : column === 0;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", rising ? "ascending" : "descending");
    const value = (row, n) => (column ? parseFloat(row.cells[column].firstChild.textContent.replaceAll(",", "")) : n);
    const keyed = rows.map((row, n) => [value(row, n) * (rising ? 1 : -1), row]);
    keyed.sort(([a], [b]) => isNaN(a) - isNaN(b) || a - b || 0);
    table.tBodies[0].append(...keyed.map(([, row]) => row));
  }));
}

for (const task of data.tasks) {
  const section = document.getElementById(`${task.kind}s`);
  const table = section.querySelector(".subjects"), panel = section.querySelector(".detail");
  const rows = [...table.tBodies[0].rows];
  const choose = (n) => {
    table.querySelector("[aria-current]")?.removeAttribute("aria-current");
    rows[n].setAttribute("aria-current", "true");
    panel.replaceChildren(...detail(task, task.subjects[n]));
  };
  rows.forEach((row, n) => row.addEventListener("click", () => {
    choose(n);
    if (panel.getBoundingClientRect().top > innerHeight - 200) table.closest(".panel").scrollIntoView();
  }));
  section.querySelector("input").addEventListener("input", (event) => {
    const plain = (text) => text.toLowerCase().replaceAll("_", " "), wanted = plain(event.target.value).trim();
    rows.forEach((row, n) => (row.hidden = !plain(task.subjects[n].name).includes(wanted)));
  });
  sortable(table, rows);
  if (rows.length) choose(0);
  else panel.hidden = true;
}
