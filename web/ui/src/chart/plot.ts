// Sets up uPlot for a time chart with bands and an origin.
import uPlot from "uplot";
import { day, minute } from "../lib/duration";
import { formatClock, formatClockExactly, formatDay, formatMonth, formatQuantity } from "../lib/format";
import { extent, type Values } from "../lib/grid";
import type { Palette } from "./palette";

export interface Stroke {
  values: Values;
  colour: string;
  width?: number;
  dashed?: boolean;
  /** A faded stroke is only context, and the value axis need not reach it. */
  faded?: boolean;
}

export interface Band {
  low: Values;
  high: Values;
  colour: string;
  opacity: number;
}

export interface Picture {
  times: number[];
  strokes: Stroke[];
  bands: Band[];
  unit?: string;
  /** What follows this time is tinted as the future. */
  origin?: { time: number; label: string };
}

/** The plotting area in CSS pixels, and the times and values at its edges. */
export interface Frame {
  left: number;
  top: number;
  width: number;
  height: number;
  start: number;
  end: number;
  low: number;
  high: number;
}

const fadedAlpha = "38";

/** The range of the value axis: all that is drawn and one more value, with some room around. */
export function valueRange(picture: Picture, include?: number): [number, number] {
  const strokes = picture.strokes.filter((stroke) => !stroke.faded);
  const all = [...strokes.map((s) => s.values), ...picture.bands.flatMap((b) => [b.low, b.high]), [include ?? null]];
  const [low, high] = extent(all) ?? [0, 1];
  const isFlat = high - low <= 1e-9 * Math.abs(high);
  const room = 0.1 * (isFlat ? Math.abs(high) : high - low) || 1;
  return [low >= 0 ? Math.max(low - room, 0) : low - room, high + room];
}

export function createPlot(
  target: HTMLElement,
  picture: Picture,
  range: [number, number],
  palette: Palette,
  onDrawn: (frame: Frame) => void,
): uPlot {
  const axis: uPlot.Axis = {
    stroke: palette.axis,
    font: `12px ${getComputedStyle(target).fontFamily}`,
    grid: { stroke: palette.grid, width: 1 },
    ticks: { show: false },
  };
  const options: uPlot.Options = {
    width: target.clientWidth,
    height: target.clientHeight,
    padding: [24, 24, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { y: { range } },
    axes: [
      { ...axis, size: 30, space: 84, values: timeLabels },
      {
        ...axis,
        size: (_, labels) => 16 + 7.5 * Math.max(...(labels ?? [""]).map((label) => label.length)),
        space: 34,
        values: (_, ticks, _axis, _space, step) => valueLabels(ticks, step, picture.unit),
      },
    ],
    series: [
      {},
      ...picture.strokes.map(({ colour, width = 1.5, dashed, faded }) => ({
        stroke: faded ? colour + fadedAlpha : colour,
        width,
        dash: dashed ? [5, 4] : undefined,
        points: { show: false },
        pxAlign: false,
      })),
    ],
    hooks: {
      drawClear: [(plot) => tintFuture(plot, picture, palette)],
      drawAxes: [(plot) => fillBands(plot, picture)],
      draw: [(plot) => onDrawn(frameOf(plot, picture, range))],
    },
  };
  return new uPlot(options, [picture.times, ...picture.strokes.map((stroke) => stroke.values)], target);
}

function frameOf({ bbox }: uPlot, { times }: Picture, [low, high]: [number, number]): Frame {
  const css = (pixels: number) => pixels / uPlot.pxRatio;
  return {
    left: css(bbox.left),
    top: css(bbox.top),
    width: css(bbox.width),
    height: css(bbox.height),
    start: times[0]!,
    end: times.at(-1)!,
    low,
    high,
  };
}

function timeLabels(_: uPlot, ticks: number[], _axis: number, _space: number, step: number): string[] {
  return ticks.map((time) => {
    if (step < minute) return formatClockExactly(time);
    if (step >= 28 * day) return formatMonth(time);
    return formatClock(time) === "00:00" ? formatDay(time) : formatClock(time);
  });
}

/** Has as many digits as it takes to tell the ticks apart. */
function valueLabels(ticks: number[], step: number, unit?: string): string[] {
  const largest = Math.max(...ticks.map(Math.abs), step);
  const digits = Math.min(Math.ceil(Math.log10(largest / step)) + 2, 15);
  return ticks.map((tick) => formatQuantity(tick, unit, digits));
}

function tintFuture(plot: uPlot, { origin }: Picture, palette: Palette) {
  if (!origin) return;
  const { ctx, bbox } = plot;
  const x = Math.max(plot.valToPos(origin.time, "x", true), bbox.left);
  ctx.save();
  ctx.fillStyle = palette.future;
  ctx.fillRect(x, bbox.top, bbox.left + bbox.width - x, bbox.height);
  ctx.restore();
}

function fillBands(plot: uPlot, { times, bands }: Picture) {
  const { ctx } = plot;
  ctx.save();
  for (const { low, high, colour, opacity } of bands) {
    const known = times.flatMap((_, i) => (low[i] === null || high[i] === null ? [] : [i]));
    const lineTo = (values: Values, i: number) => ctx.lineTo(plot.valToPos(times[i]!, "x", true), plot.valToPos(values[i]!, "y", true));
    ctx.beginPath();
    for (const i of known) lineTo(high, i);
    for (const i of known.toReversed()) lineTo(low, i);
    ctx.fillStyle = colour;
    ctx.globalAlpha = opacity;
    ctx.fill();
  }
  ctx.restore();
}
