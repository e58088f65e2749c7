// The address holds the whole state of a page, so that any view can be reloaded or shared.
import { pageTitles, type Page } from "./pages";
import { store } from "./store";

export interface Route {
  page: Page;
  params: URLSearchParams;
}

/** The pages that show one query share their parameters. */
function family(page: Page): Page {
  return page === "instances" || page === "status" ? page : "";
}

const lastParams = new Map<Page, URLSearchParams>();

function readAddress(): Route {
  const name = location.pathname.slice(location.pathname.lastIndexOf("/") + 1);
  const page = Object.hasOwn(pageTitles, name) ? (name as Page) : "";
  const params = new URLSearchParams(location.search);
  lastParams.set(family(page), params);
  return { page, params };
}

const route = store(readAddress());
addEventListener("popstate", () => route.set(readAddress()));

export const useRoute = route.use;

/** A page's address, by default with the parameters that it last had. */
export function addressOf(page: Page, params = lastParams.get(family(page))): string {
  return `./${page}${params?.size ? `?${params}` : ""}`;
}

/** "push" makes a step that the Back button undoes; "replace" is for small adjustments. */
export function navigate(address: string, how: "push" | "replace" = "push") {
  const moves = new URL(address, location.href).href !== location.href;
  history[how === "push" && moves ? "pushState" : "replaceState"](null, "", address);
  route.set(readAddress());
}

/** Changes some of the current page's parameters. Undefined or empty removes one. */
export function setParams(changes: Record<string, string | undefined>, how: "push" | "replace" = "replace") {
  const params = new URLSearchParams(route.get().params);
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  navigate(addressOf(route.get().page, params), how);
}
