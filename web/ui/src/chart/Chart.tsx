import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Hover, type HoverProps } from "./Hover";
import { OccasionMarks } from "./Occasions";
import { usePalette } from "./palette";
import { createPlot, valueRange, type Frame, type Picture } from "./plot";

interface Props extends Pick<HoverProps, "readings" | "onPick" | "occasions"> {
  label: string;
  /** The chart is drawn anew whenever this is another object. */
  picture: Picture;
  /** A value that the axis must reach. */
  include?: number;
  short?: boolean;
  /** Controls to lay over the plotting area. */
  overlay?: (frame: Frame) => ComponentChildren;
}

export function Chart({ label, picture, include, short, overlay, readings, onPick, occasions }: Props) {
  const palette = usePalette();
  const canvas = useRef<HTMLDivElement>(null);
  const [frame, setFrame] = useState<Frame>();
  const range = useSteadyRange(picture, include);

  useLayoutEffect(() => {
    const target = canvas.current!;
    const plot = createPlot(target, picture, range, palette, setFrame);
    const resizes = new ResizeObserver(() => {
      const { clientWidth: width, clientHeight: height } = target;
      if (width !== plot.width || height !== plot.height) plot.setSize({ width, height });
    });
    resizes.observe(target);
    return () => {
      resizes.disconnect();
      plot.destroy();
    };
  }, [picture, range, palette]);

  return (
    <div class={short ? "chart short" : "chart"} data-lines={frame && picture.strokes.length}>
      <div ref={canvas} class="canvas" role="img" aria-label={label} />
      {frame && (
        <div
          class="plot-area"
          style={{ left: `${frame.left}px`, top: `${frame.top}px`, width: `${frame.width}px`, height: `${frame.height}px` }}
        >
          {occasions && <OccasionMarks frame={frame} occasions={occasions} />}
          {picture.origin && <OriginLine frame={frame} {...picture.origin} />}
          <Hover frame={frame} picture={picture} readings={readings} onPick={onPick} occasions={occasions} />
          {overlay?.(frame)}
        </div>
      )}
    </div>
  );
}

/** Keeps the axis still while the included value moves within it, as a dragged threshold does. */
function useSteadyRange(picture: Picture, include?: number): [number, number] {
  const held = useMemo(() => ({ range: valueRange(picture, include) }), [picture]);
  if (include !== undefined && (include < held.range[0] || include > held.range[1])) held.range = valueRange(picture, include);
  return held.range;
}

function OriginLine({ frame, time, label }: { frame: Frame; time: number; label: string }) {
  const share = (time - frame.start) / (frame.end - frame.start);
  return (
    <div class="origin" style={{ left: `${100 * share}%` }}>
      <time dateTime={new Date(1000 * time).toISOString()}>{label}</time>
    </div>
  );
}
