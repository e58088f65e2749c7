import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the components which show it. */
export function store<T>(initial: T) {
  let value = initial;
  const listeners = new Set<(value: T) => void>();
  return {
    get: () => value,
    set(next: T) {
      value = next;
      for (const listener of listeners) listener(next);
    },
    use(): T {
      const [, setSeen] = useState(value);
      useLayoutEffect(() => {
        listeners.add(setSeen);
        return () => void listeners.delete(setSeen);
      }, []);
      return value;
    },
  };
}
