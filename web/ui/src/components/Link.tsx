import type { ComponentChildren } from "preact";
import { navigate } from "../lib/route";

interface Props {
  href: string;
  class?: string;
  current?: boolean;
  children: ComponentChildren;
}

/** A link within the app. With a modifier key it opens a tab, like any other link. */
export function Link({ href, current, ...rest }: Props) {
  function follow(event: MouseEvent) {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(href);
  }
  return <a href={href} aria-current={current ? "page" : undefined} onClick={follow} {...rest} />;
}
