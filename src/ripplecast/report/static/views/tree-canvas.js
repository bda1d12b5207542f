// A repost tree on a canvas that pans and zooms. It is drawn by hand, as a chart library stalls at 50,000 nodes.
import { palette, tip, whileShown } from "../charts.js";
import { fill, h } from "../dom.js";
import { count, span } from "../format.js";
import { t } from "../language.js";
import { layOut } from "./tree-layout.js";

const MARGIN = 32;
const REACH = 12; // pixels within which the pointer picks a node
const STEP = 1.6;
const LARGEST_FIT = 14; // pixels a unit, so that a tiny tree is not blown up
const SMALL = 20; // nodes
const MOST_LEAF_LINES = 3000; // on screen; past that they only blur the discs
const LINES_A_STROKE = 200; // one huge path is far slower to paint than many small ones

export function treeCanvas(nodes) {
  const places = layOut(nodes);
  const canvas = h(`canvas.${nodes.parent.length < SMALL ? "small" : ""}`, { role: "img", ariaLabel: t("Repost tree") });
  const popup = h("div.popup", { hidden: true });
  const view = { scale: 1, left: 0, top: 0 };
  let frame;

  const redraw = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => paint(canvas, nodes, places, view));
  };
  const fit = () => {
    Object.assign(view, fitted(places, canvas.clientWidth, canvas.clientHeight));
    redraw();
  };
  const zoom = (factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) => {
    const by = Math.min(Math.max(view.scale * factor, 1e-4), 80) / view.scale;
    Object.assign(view, { scale: view.scale * by, left: x - (x - view.left) * by, top: y - (y - view.top) * by });
    popup.hidden = true;
    redraw();
  };
  const pan = (x, y) => {
    view.left += x;
    view.top += y;
    zoom(1);
  };
  const nodeAt = (x, y, reach) => nearest(places, (x - view.left) / view.scale, (y - view.top) / view.scale, reach / view.scale);
  const zoomIn = () => {
    const node = nodeAt(canvas.clientWidth / 2, canvas.clientHeight / 2, Infinity); // the very middle may be empty
    zoom(STEP, places.x[node] * view.scale + view.left, places.y[node] * view.scale + view.top);
  };
  const point = (x, y) => {
    const node = nodeAt(x, y, REACH);
    popup.hidden = node < 0;
    if (node < 0) return;
    fill(popup, nodeTip(nodes, node));
    popup.style.left = `${Math.max(0, Math.min(x + REACH, canvas.clientWidth - popup.offsetWidth))}px`;
    popup.style.top = `${Math.max(0, Math.min(y + REACH, canvas.clientHeight - popup.offsetHeight))}px`;
  };
  listen(canvas, { zoom, pan, point });
  canvas.onpointerleave = (event) => (popup.hidden ||= event.pointerType === "mouse");
  whileShown(canvas, fit);

  const button = (sign, title, onclick) => h("button", { type: "button", title, ariaLabel: title, onclick }, sign);
  const controls = [
    button("+", t("Zoom in"), zoomIn),
    button("−", t("Zoom out"), () => zoom(1 / STEP)),
    button(t("Fit"), t("Show the whole tree"), fit),
  ];
  return h("div.tree", canvas, h("div.controls", controls), popup);
}

function listen(canvas, { zoom, pan, point }) {
  const down = new Map();
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, [event.offsetX, event.offsetY]);
    point(event.offsetX, event.offsetY);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => down.delete(event.pointerId);
  canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!down.has(pointerId)) return point(x, y);
    const [fromX, fromY] = down.get(pointerId);
    const other = [...down].find(([id]) => id !== pointerId)?.[1];
    const apart = (px, py) => Math.hypot(px - other[0], py - other[1]) || 1;
    if (other) zoom(apart(x, y) / apart(fromX, fromY), ...other);
    else pan(x - fromX, y - fromY);
    down.set(pointerId, [x, y]);
  };
  canvas.ondblclick = (event) => zoom(STEP ** 2, event.offsetX, event.offsetY);
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a plain wheel scrolls the page; a pinch comes with Ctrl
    event.preventDefault();
    zoom(Math.exp(-Math.max(-50, Math.min(event.deltaY, 50)) / 100), event.offsetX, event.offsetY);
  };
}

function fitted({ x, y }, width, height) {
  const ends = (values) => [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const [[left, right], [top, bottom]] = [ends(x), ends(y)];
  const scale = Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top), LARGEST_FIT);
  return { scale, left: (width - scale * (left + right)) / 2, top: (height - scale * (top + bottom)) / 2 };
}

function nearest({ x, y, branches }, atX, atY, reach) {
  let [best, least] = [-1, reach ** 2];
  for (let node = 0; node < x.length; node++) {
    const distance = ((x[node] - atX) ** 2 + (y[node] - atY) ** 2) * (branches[node] ? 0.25 : 1);
    if (distance < least) [best, least] = [node, distance];
  }
  return best;
}

function nodeTip(nodes, node) {
  return tip(
    nodes.name[node] ?? t("Unknown account"),
    node > 0 && [t("After"), span(nodes.seconds[node])],
    node > 0 && [t("Depth"), count(nodes.depth[node])],
    [t("Reposts downstream"), count(nodes.descendants[node])],
  );
}

function paint(canvas, nodes, { x, y, branches }, view) {
  const [width, height, colours, pen] = [canvas.clientWidth, canvas.clientHeight, palette(), canvas.getContext("2d")];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [xs, ys] = [x.map((value) => value * view.scale + view.left), y.map((value) => value * view.scale + view.top)];
  const all = [...nodes.parent.keys()];
  const inside = (node) => xs[node] > -REACH && xs[node] < width + REACH && ys[node] > -REACH && ys[node] < height + REACH;
  const visible = all.filter(inside);

  const joined = (node) => (branches[node] ? inside(node) || inside(nodes.parent[node]) : visible.length < MOST_LEAF_LINES && inside(node));
  const lines = all.slice(1).filter(joined);
  Object.assign(pen, { strokeStyle: colours.faint, lineWidth: 0.7, globalAlpha: lines.length > MOST_LEAF_LINES ? 0.15 : 0.5 });
  for (let first = 0; first < lines.length; first += LINES_A_STROKE) {
    pen.beginPath();
    for (const node of lines.slice(first, first + LINES_A_STROKE)) {
      pen.moveTo(xs[nodes.parent[node]], ys[nodes.parent[node]]);
      pen.lineTo(xs[node], ys[node]);
    }
    pen.stroke();
  }

  const radius = Math.min(Math.max(view.scale * 0.5, Math.min(30 / Math.sqrt(all.length), 2.5), 0.6), 4.5);
  const dot = (node, size) => {
    if (size < 1.5) return pen.fillRect(xs[node] - size, ys[node] - size, 2 * size, 2 * size);
    pen.beginPath();
    pen.arc(xs[node], ys[node], size, 0, 2 * Math.PI);
    pen.fill();
  };
  for (const [colour, deep] of [[colours.accent, false], [colours.violet, true]]) {
    Object.assign(pen, { fillStyle: colour, globalAlpha: 0.75 });
    for (const node of visible) if (nodes.depth[node] > 1 === deep) dot(node, radius);
  }

  const marked = visible.filter((node) => node === 0 || nodes.key[node]);
  marked.sort((a, b) => nodes.descendants[b] - nodes.descendants[a]);
  Object.assign(pen, { globalAlpha: 1, strokeStyle: colours.surface, lineWidth: 1.5 });
  for (const node of marked) {
    pen.fillStyle = node ? colours.warm : colours.ink;
    dot(node, radius + 3.5);
    pen.stroke();
  }
  label(pen, marked.map((node) => [nodes.name[node], xs[node], ys[node] - radius - 9]), colours, width);
}

/** Names over their nodes, the first given winning where two would overlap. */
function label(pen, names, colours, width) {
  const font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  Object.assign(pen, { font, textAlign: "center", fillStyle: colours.ink, lineWidth: 4, lineJoin: "round" });
  const taken = [];
  for (const [name, wanted, y] of names.filter(([given]) => given)) {
    const half = pen.measureText(name).width / 2 + 2;
    const x = Math.max(half, Math.min(wanted, width - half));
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 15)) continue;
    taken.push({ x, y, half });
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}
