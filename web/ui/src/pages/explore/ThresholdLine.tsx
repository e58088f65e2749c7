import { useRef } from "preact/hooks";
import type { Frame } from "../../chart/plot";
import { Icon } from "../../components/Icon";
import { formatValue } from "../../lib/format";
import { fineness, snap } from "../../lib/grid";

interface Props {
  frame: Frame;
  value: number;
  onDrag: (value: number) => void;
  onDrop: (value: number) => void;
}

const keySteps: Record<string, number> = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

/** The threshold, as a slider that lies across the chart. */
export function ThresholdLine({ frame, value, onDrag, onDrop }: Props) {
  const grabbed = useRef<{ y: number; value: number } | undefined>(undefined);
  const span = frame.high - frame.low;
  const within = (next: number, unit: number) => {
    const [lowest, highest] = [Math.ceil(frame.low / unit) * unit, Math.floor(frame.high / unit) * unit];
    return snap(Math.min(Math.max(next, lowest), highest), unit);
  };

  function grab(event: PointerEvent) {
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    grabbed.current = { y: event.clientY, value };
  }

  function drag(event: PointerEvent) {
    if (!grabbed.current) return;
    const rise = ((grabbed.current.y - event.clientY) / frame.height) * span;
    onDrag(within(grabbed.current.value + rise, fineness(span, 50)));
  }

  function release() {
    if (grabbed.current) onDrop(value);
    grabbed.current = undefined;
  }

  function step(event: KeyboardEvent) {
    const steps = keySteps[event.key];
    if (!steps) return;
    event.preventDefault();
    const unit = fineness(span, 20);
    onDrag(within(value + steps * unit, unit));
  }

  return (
    <div
      class="threshold"
      style={{ top: `${(100 * (frame.high - value)) / span}%` }}
      role="slider"
      tabIndex={0}
      aria-label="Threshold line"
      aria-orientation="vertical"
      aria-valuemin={frame.low}
      aria-valuemax={frame.high}
      aria-valuenow={value}
      onPointerDown={grab}
      onPointerMove={drag}
      onPointerUp={release}
      onPointerCancel={release}
      onKeyDown={step}
      onKeyUp={(event) => event.key in keySteps && onDrop(value)}
    >
      <span>
        <Icon name="grip" />
        {formatValue(value, 15)}
      </span>
    </div>
  );
}
