import { store } from "./store";

export type Theme = "light" | "dark";

const storageKey = "prism.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (prefersDark.matches ? "dark" : "light");

/** A browser may refuse storage, and the choice then lasts until the page is left. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function chosenTheme(): Theme {
  const stored = withStorage((storage) => storage.getItem(storageKey));
  return stored === "light" || stored === "dark" ? stored : systemTheme();
}

const theme = store(chosenTheme());

function apply(next: Theme) {
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

apply(theme.get());
prefersDark.addEventListener("change", () => apply(chosenTheme()));

export const useTheme = theme.use;

/** Switching back to the system's theme follows the system again. */
export function toggleTheme() {
  const next = theme.get() === "dark" ? "light" : "dark";
  withStorage((storage) => (next === systemTheme() ? storage.removeItem(storageKey) : storage.setItem(storageKey, next)));
  apply(next);
}
