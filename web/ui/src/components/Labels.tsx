import type { Labels } from "../api/types";

/** Labels as chips, or the fallback if there are none. */
export function LabelChips({ labels, fallback }: { labels: Labels; fallback?: string }) {
  const pairs = Object.entries(labels);
  if (pairs.length === 0) return <code>{fallback}</code>;
  return (
    <span class="chips">
      {pairs.map(([name, value]) => (
        <span key={name} class="chip">
          <span>{name}=</span>
          {value}
        </span>
      ))}
    </span>
  );
}

export function Swatch({ colour, opacity }: { colour: string; opacity?: number }) {
  return <span class="swatch" style={{ background: colour, opacity }} />;
}
