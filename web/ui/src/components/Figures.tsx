import type { ComponentChildren } from "preact";

export interface Figure {
  title: string;
  value: string;
  detail?: string;
  alarming?: boolean;
}

/** A row of headline numbers. */
export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl class="figures">
      {figures.map(({ title, value, detail, alarming }) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd class={alarming ? "figure alarming" : "figure"}>{value}</dd>
          {detail && <dd class="hint">{detail}</dd>}
        </div>
      ))}
    </dl>
  );
}

export interface Bar {
  name: ComponentChildren;
  detail?: string;
  /** From 0 to 1. */
  length: number;
  value: string;
  colour?: string;
}

export function Bars({ bars }: { bars: Bar[] }) {
  return (
    <ul class="bars">
      {bars.map(({ name, detail, length, value, colour }) => (
        <li>
          <span class="bar-name">
            {name} {detail && <span class="hint">{detail}</span>}
          </span>
          <span class="bar-value">{value}</span>
          <Meter share={length} colour={colour} />
        </li>
      ))}
    </ul>
  );
}

/** Draws a share that is also given as text nearby. */
export function Meter({ share, colour }: { share: number; colour?: string }) {
  return (
    <span class="meter">
      <span style={{ width: `${100 * Math.min(share, 1)}%`, background: colour }} />
    </span>
  );
}
