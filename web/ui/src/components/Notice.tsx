import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

interface Props {
  kind: "info" | "warning" | "error" | "success";
  children: ComponentChildren;
  action?: ComponentChildren;
}

export function Notice({ kind, children, action }: Props) {
  return (
    <div class={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      <Icon name={kind} />
      <p>{children}</p>
      {action}
    </div>
  );
}

/** The annotations of a reply. */
export function Annotations({ of }: { of: { warnings?: string[] | null; infos?: string[] } }) {
  return (
    <>
      {of.warnings?.map((text) => (
        <Notice key={text} kind="warning">
          {text}
        </Notice>
      ))}
      {of.infos?.map((text) => (
        <Notice key={text} kind="info">
          {text}
        </Notice>
      ))}
    </>
  );
}
