// ECharts in the page's colours. Tooltips are built as elements, since ECharts would read a string as HTML.
import { h } from "./dom.js";
import { compact } from "./format.js";
import { locale } from "./language.js";

const COLOURS = ["accent", "warm", "violet", "green", "rose", "ink", "muted", "faint", "line", "surface"];
const darkness = matchMedia("(prefers-color-scheme: dark)");

export function palette() {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

/** Call `draw` whenever the element is resized or the theme changes, and `leave` once it is removed. */
export function whileShown(element, draw, leave = () => {}) {
  const observer = new ResizeObserver(() => {
    if (element.isConnected) return element.clientWidth && draw();
    observer.disconnect();
    darkness.removeEventListener("change", draw);
    leave();
  });
  observer.observe(element);
  darkness.addEventListener("change", draw);
}

/** `describe(colours)` gives the ECharts option. `label` says what the chart shows, for screen readers. */
export function chart(label, describe, style = {}) {
  const element = h("div.chart", { role: "img", ariaLabel: label, style });
  let instance;
  const draw = () => {
    instance ??= echarts.init(element, null, { locale: locale() === "en" ? "EN" : "ZH" });
    instance.resize();
    instance.setOption(themed(describe(palette()), palette()), true);
  };
  whileShown(element, draw, () => instance?.dispose());
  return element;
}

/** A tooltip: a heading, then [label, value] pairs. */
export function tip(heading, ...pairs) {
  const known = pairs.filter((pair) => pair && pair[1] !== "" && pair[1] != null);
  return h("div.tip", h("b", heading), known.map(([label, value]) => h("p", h("span", label), h("span", value))));
}

/** A legend from [label, colour's name or `hatched`] pairs. */
export function legend(...entries) {
  return h("p.legend", entries.filter(Boolean).map(([label, colour]) => h("span", h(`i.${colour}`), label)));
}

function themed(option, colours) {
  const axis = (given, upright) =>
    given && {
      axisLine: { show: !upright, lineStyle: { color: colours.line } },
      axisTick: { show: false },
      splitLine: { show: upright, lineStyle: { color: colours.line } },
      splitNumber: 4,
      nameLocation: "middle",
      nameGap: upright ? 40 : 28,
      nameTextStyle: { color: colours.muted },
      ...given,
      axisLabel: { color: colours.muted, hideOverlap: true, ...(upright && { formatter: compact }), ...given.axisLabel },
    };
  return {
    animation: false,
    useUTC: true,
    textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
    grid: { left: 2, right: 12, top: 12, bottom: 2, outerBoundsMode: "same", outerBoundsContain: "all" },
    ...option,
    xAxis: axis(option.xAxis, false),
    yAxis: axis(option.yAxis, true),
    tooltip: {
      confine: true,
      transitionDuration: 0,
      backgroundColor: colours.surface,
      borderColor: colours.line,
      textStyle: { color: colours.ink },
      ...option.tooltip,
    },
  };
}
