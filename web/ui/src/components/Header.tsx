import { pageTitles, type Page } from "../lib/pages";
import { addressOf } from "../lib/route";
import { toggleTheme, useTheme } from "../lib/theme";
import { Icon } from "./Icon";
import { Link } from "./Link";

export function Header({ current, synthetic }: { current: Page; synthetic: boolean }) {
  const dark = useTheme() === "dark";
  const themeLabel = `Switch to the ${dark ? "light" : "dark"} theme`;
  return (
    <header class="top">
      <Link class="brand" href="./">
        <img src="icon.svg" alt="" width={26} height={26} />
        prism
      </Link>
      <nav aria-label="Pages">
        {Object.entries(pageTitles).map(([page, title]) => (
          <Link key={page} href={addressOf(page as Page)} current={page === current}>
            {title}
          </Link>
        ))}
      </nav>
      <div class="top-tools">
        {synthetic && <span class="demo-flag">Demo: synthetic data</span>}
        <button type="button" class="theme" aria-label={themeLabel} title={themeLabel} onClick={toggleTheme}>
          <Icon name={dark ? "sun" : "moon"} />
        </button>
      </div>
    </header>
  );
}
