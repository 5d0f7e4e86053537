// Charts over time, drawn by uPlot in the page's own colours.

import { number, toMinute } from "../format.js";
import { html, useLayoutEffect, useRef } from "../libraries.js";

const CHART_HEIGHT = 200;
const MOST_DOTS = 60;
const DARK = matchMedia("(prefers-color-scheme: dark)");
const DAY = "{D} {MMM}";
// For ticks this many seconds apart: the label, and the label where the year, month or day changes.
const TICKS = [
  [31536000, "{YYYY}", null, null, null, null, null, null, 1],
  [2419200, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, DAY, "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", `\n${DAY} {YYYY}`, null, `\n${DAY}`, null, null, null, 1],
  [0, "{HH}:{mm}:{ss}", `\n${DAY} {YYYY}`, null, `\n${DAY}`, null, null, null, 1],
];

const colour =
  (name, opacity = "") =>
  () =>
    getComputedStyle(document.body).getPropertyValue(`--${name}`).trim() + opacity;

function chartOptions(series, width) {
  const axis = { stroke: colour("muted"), font: "12px system-ui, sans-serif", ticks: { show: false } };
  const whole = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7].flatMap((power) => [power, 2 * power, 5 * power]);
  return {
    width,
    height: CHART_HEIGHT,
    padding: [10, 24, 0, 0],
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
    cursor: { y: false, drag: { x: false } },
    scales: { y: { range: (_, low, high) => [0, Math.max(1, high * 1.05)] } },
    axes: [
      { ...axis, grid: { show: false }, values: TICKS, space: 90, size: 40 },
      { ...axis, grid: { stroke: colour("line"), width: 1 }, incrs: whole, size: 56 },
    ],
    series: [
      { label: "UTC", value: (_, time) => (time == null ? "" : toMinute(time * 1000)) },
      ...series.map(({ label, tone, stepped, dotted }) => ({
        label,
        stroke: colour(tone),
        fill: colour(tone, "26"),
        width: 1.75,
        points: { show: (plot) => Boolean(dotted) && plot.data[0].length <= MOST_DOTS, size: 6, fill: colour(tone) },
        paths: stepped ? uPlot.paths.stepped({ align: 1 }) : undefined,
        value: (_, value) => (value == null ? "" : number(value)),
      })),
    ],
  };
}

/** `times` are Unix times. Each series has a `label`, a `tone` from the style sheet, and `values`. */
export function TimeChart({ label, times, series }) {
  const [frame, chart] = [useRef(), useRef()];
  const data = [times, ...series.map((one) => one.values)];
  useLayoutEffect(() => {
    const plot = (chart.current = new uPlot(chartOptions(series, frame.current.clientWidth), data, frame.current));
    const resizing = new ResizeObserver(([{ contentRect }]) =>
      plot.setSize({ width: contentRect.width, height: CHART_HEIGHT }),
    );
    const recolour = () => plot.redraw();
    resizing.observe(frame.current);
    DARK.addEventListener("change", recolour);
    return () => {
      resizing.disconnect();
      DARK.removeEventListener("change", recolour);
      plot.destroy();
    };
  }, [series.map((one) => one.label).join()]);
  useLayoutEffect(() => chart.current.setData(data), [JSON.stringify(data)]);
  return html`<div class="chart" role="img" aria-label=${label} ref=${frame} />`;
}

export function Sparkline({ values, tone }) {
  const top = Math.max(1, ...values);
  const points = values.map((value, at) => `${(100 * at) / (values.length - 1)},${29 - (27 * value) / top}`).join(" ");
  return html`<svg class="sparkline ${tone}" viewBox="0 0 100 30" preserveAspectRatio="none" aria-hidden="true">
    <polygon points="0,30 ${points} 100,30" /><polyline points=${points} />
  </svg>`;
}
