import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  /** A line under the title. */
  hint?: ComponentChildren;
  /** Controls beside the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, hint, tools, children }: Props) {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head">
        <div class="card-title">
          <h2>{title}</h2>
          {hint && <p class="hint">{hint}</p>}
        </div>
        {tools && <div class="tools">{tools}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}
