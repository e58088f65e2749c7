import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Resource } from "../lib/resource";
import { Notice } from "./Notice";

interface Props<T> {
  resource: Resource<T>;
  /** What the first wait is for. */
  waiting?: string;
  children: (data: T) => ComponentChildren;
}

/** Shows a resource's data, its error or that it is loading. */
export function Loaded<T>({ resource, waiting = "Loading…", children }: Props<T>) {
  if (resource.error) return <Failure resource={resource} />;
  if (resource.data === undefined) {
    return (
      <div class="waiting" role="status" aria-busy="true">
        <span class="spinner" />
        {waiting}
      </div>
    );
  }
  return (
    <div class="stack loaded" aria-busy={resource.loading}>
      {children(resource.data)}
    </div>
  );
}

export function Failure({ resource }: { resource: Resource<unknown> }) {
  const isMistake = resource.error instanceof ApiError && resource.error.status === 400;
  const retry = (
    <button type="button" onClick={resource.reload}>
      Try again
    </button>
  );
  return (
    <Notice kind="error" action={!isMistake && retry}>
      {resource.error?.message}
    </Notice>
  );
}
