// The state links, drawn. Endpoints stand in a column, in the order of their first call. Each value
// that one gives is a wire, which runs down a lane of its own and back into each that sends it.
import { report } from "./data.js";
import { el, svg } from "./dom.js";
import { counted, groupBy } from "./format.js";
import { endpointLink, placeLabel } from "./labels.js";
import { go, link } from "./route.js";
import { following } from "./tokens.js";

const PORT_HEIGHT = 18;
const NODE_PADDING = 6;
const NODE_GAP = 8;
const FIRST_LANE = 30;
const LANE_WIDTH = 18;
const BEND = 8;
const WIRE_COLOURS = 8;
const MOST_WIRES = 30;

const placeKey = ({ where, at }) => `${where} ${at}`;

function wiresOf(links) {
  const groups = [...groupBy(links, ({ from }) => `${from.endpoint} ${placeKey(from)}`).values()];
  const uses = (group) => group.reduce((sum, one) => sum + one.samples, 0);
  const drawn = new Set([...groups].sort((a, b) => uses(b) - uses(a)).slice(0, MOST_WIRES));
  const wires = groups
    .filter((group) => drawn.has(group))
    .map((group, number) => {
      const [{ from, cases }] = group;
      const takers = group.flatMap(({ to, endpoints }) =>
        endpoints.map(({ endpoint, first_index }) => ({ endpoint, place: to, index: first_index })),
      );
      const giver = {
        endpoint: from.endpoint,
        place: from,
        index: group[0].from_index,
        gives: true,
      };
      return {
        colour: `wire-${number % WIRE_COLOURS}`,
        followed: cases[0],
        ports: [giver, ...takers],
        elements: [],
      };
    });
  return { wires, omitted: groups.length - wires.length };
}

// Gives each port its `y`. A node's first row is its name.
function placeNodes(wires) {
  const ports = wires.flatMap((wire) => wire.ports.map((port) => Object.assign(port, { wire })));
  const firstCall = (name) => report.endpoints.get(name).first_index;
  const nodes = [...groupBy(ports, (port) => port.endpoint)]
    .sort(([a], [b]) => firstCall(a) - firstCall(b))
    .map(([name, own]) => ({
      name,
      ports: own.sort((a, b) => Boolean(a.gives) - Boolean(b.gives)),
    }));
  let top = 0;
  for (const node of nodes) {
    node.ports.forEach((port, row) => (port.y = top + NODE_PADDING + (row + 1.5) * PORT_HEIGHT));
    node.height = (node.ports.length + 1) * PORT_HEIGHT + 2 * NODE_PADDING;
    top += node.height + NODE_GAP;
  }
  return { nodes, height: top };
}

// Gives each wire its `x`. The short ones lie nearest, so that fewer cross. Returns the width.
function placeWires(wires) {
  for (const wire of wires) {
    const heights = wire.ports.map((port) => port.y).sort((a, b) => a - b);
    Object.assign(wire, { top: heights[0], bottom: heights.at(-1) });
  }
  const lanes = [];
  for (const wire of [...wires].sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const isClear = (lane) =>
      lane.every((other) => other.bottom < wire.top || other.top > wire.bottom);
    if (!lanes.some(isClear)) lanes.push([]);
    const lane = lanes.findIndex(isClear);
    lanes[lane].push(wire);
    wire.x = FIRST_LANE + lane * LANE_WIDTH;
  }
  return FIRST_LANE + lanes.length * LANE_WIDTH;
}

function drawWire({ colour, x, ports: [giver, ...takers] }) {
  const routeTo = ({ y }) => {
    const bend = y > giver.y ? BEND : -BEND;
    return `M0 ${giver.y}H${x - BEND}q${BEND} 0 ${BEND} ${bend}V${y - bend}q0 ${bend} ${-BEND} ${bend}H8`;
  };
  const routes = takers.map(routeTo).join("");
  return svg(
    `g.wire.${colour}`,
    svg("path.casing", { d: routes }),
    svg("path.core", { d: routes }),
    svg("circle", { cx: 1, cy: giver.y, r: 4.5 }),
    svg("path.arrow", { d: takers.map(({ y }) => `M1 ${y}l9 -4.5v9z`).join("") }),
  );
}

function drawPort({ wire, place, index, gives }) {
  const port = link(
    `a.port.${wire.colour}`,
    { t: index, beside: "" },
    gives && el("b", "gives "),
    placeLabel(place),
  );
  port.title = `First in transaction ${index}`;
  wire.elements.push(port);
  return port;
}

function drawNode({ name, ports, height }) {
  const style = {
    height: `${height}px`,
    lineHeight: `${PORT_HEIGHT}px`,
    paddingBlock: `${NODE_PADDING}px`,
    marginBottom: `${NODE_GAP}px`,
  };
  return el("div.node", { style }, endpointLink(name), ports.map(drawPort));
}

function lightOnApproach(graph, { elements }) {
  const light = (on) => {
    graph.classList.toggle("lighting", on);
    for (const element of elements) element.classList.toggle("lit", on);
  };
  for (const element of elements) {
    for (const type of ["pointerenter", "focus"]) element.addEventListener(type, () => light(true));
    for (const type of ["pointerleave", "blur"]) element.addEventListener(type, () => light(false));
  }
}

export function stateGraph(links) {
  const { wires, omitted } = wiresOf(links);
  const { nodes, height } = placeNodes(wires);
  const width = placeWires(wires);
  for (const wire of wires) {
    const drawn = drawWire(wire);
    drawn.addEventListener("click", () => go({ ...following(wire.followed), view: "list" }));
    wire.elements.push(drawn);
  }
  const label = `${counted(wires.length, "value")} among ${counted(nodes.length, "endpoint")}`;
  const drawing = svg(
    "svg",
    { width, height, role: "img", "aria-label": label },
    wires.map((wire) => wire.elements[0]),
  );
  const graph = el("div.graph", el("div.nodes", nodes.map(drawNode)), drawing);
  for (const wire of wires) lightOnApproach(graph, wire);
  return [
    graph,
    omitted > 0 &&
      el("p.hint", `Not drawn: the ${counted(omitted, "value")} used least. The table has all.`),
  ];
}
