// Where a tree's nodes go, in linear time: reposts that went no further form a disc around their source, and each
// branch leaves it in a wedge of its own.

const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;
const CLEAR = 2; // leaves' places kept free at a disc's centre
const GAP = 2.5;
const WEDGE_POWER = 0.8; // below 1, so that small branches keep some room

/** `parent` lists parents before their children. Neighbouring leaves lie about two units apart. */
export function layOut({ parent, descendants }) {
  const size = parent.length;
  const [leaves, weight, inner, x, y, start, wedge, taken, placed] = Array.from({ length: 9 }, () => new Float64Array(size));
  const branches = new Uint8Array(size);
  for (let node = 1; node < size; node++) branches[parent[node]] = 1;
  const share = (node) => (descendants[node] + 1) ** WEDGE_POWER;
  for (let node = 1; node < size; node++) {
    if (!branches[node]) leaves[parent[node]]++;
    else {
      weight[parent[node]] += share(node);
      inner[parent[node]] += descendants[node] + 1;
    }
  }
  const disc = (node) => Math.sqrt(leaves[node] + CLEAR);
  wedge[0] = 2 * Math.PI;
  for (let node = 1; node < size; node++) {
    const source = parent[node];
    let angle, distance;
    if (branches[node]) {
      wedge[node] = (wedge[source] * share(node)) / weight[source];
      start[node] = start[source] + taken[source];
      taken[source] += wedge[node];
      angle = start[node] + wedge[node] / 2;
      const stagger = (0.15 + ((node * GOLDEN_RATIO) % 1)) * Math.sqrt(inner[source] - descendants[node]);
      distance = disc(source) + disc(node) + GAP + stagger;
      const fan = Math.min(Math.PI, wedge[node] + 1.2); // the wedge that its own branches share
      [start[node], wedge[node]] = [angle - fan / 2, fan];
    } else {
      angle = start[source] + wedge[source] / 2 + placed[source] * GOLDEN_ANGLE;
      distance = Math.sqrt(++placed[source] + CLEAR);
    }
    x[node] = x[source] + distance * Math.cos(angle);
    y[node] = y[source] + distance * Math.sin(angle);
  }
  return { ...lyingDown(x, y), branches };
}

/** Turned so that its longest axis is level, as screens are wider than they are tall. */
function lyingDown(x, y) {
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;
  const covariance = (a, b) => mean(a.map((value, node) => value * b[node])) - mean(a) * mean(b);
  const angle = Math.atan2(2 * covariance(x, y), covariance(x, x) - covariance(y, y)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return { x: x.map((value, node) => value * cos + y[node] * sin), y: y.map((value, node) => value * cos - x[node] * sin) };
}
