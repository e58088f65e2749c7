import { Swatch } from "../components/Labels";

export interface LegendEntry {
  name: string;
  colour: string;
  opacity?: number;
}

export function Legend({ entries }: { entries: LegendEntry[] }) {
  return (
    <ul class="legend">
      {entries.map(({ name, colour, opacity }) => (
        <li key={name}>
          <Swatch colour={colour} opacity={opacity} />
          {name}
        </li>
      ))}
    </ul>
  );
}
