export const missing = "–";

const prefixes = ["", "k", "M", "G", "T", "P", "E"];

/** Four digits unless told otherwise, with an SI prefix from 10,000 up. */
export function formatValue(value: number | null | undefined, digits = 4): string {
  if (value === null || value === undefined) return missing;
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "Inf");
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  if (size >= 1e21 || (size > 0 && size < 1e-4)) return rounded.toExponential();
  if (size < 1e4) return String(rounded);
  const power = Math.floor(Math.log10(size) / 3);
  return `${Number((rounded / 1000 ** power).toPrecision(digits))}${prefixes[power]}`;
}

/** Puts a unit's symbol after a number as this file writes it: "1.2G" and "B" make "1.2 GB". */
function withUnit(text: string, unit: string): string {
  if (unit === "" || unit === "%") return /\d\w*$/.test(text) ? text + unit : text;
  return text.replace(/(?<=\d)([kKMGTPE]i?)?$/, ` $1${unit}`);
}

export function formatQuantity(value: number | null | undefined, unit = "", digits = 4): string {
  return withUnit(formatValue(value, digits), unit);
}

/** All the digits, with a binary prefix where that is shorter: "5Gi". */
export function formatExactly(value: number, unit = ""): string {
  const power = Math.floor(Math.log2(Math.abs(value)) / 10);
  const [decimal, binary] = [formatValue(value, 15), `${value / 1024 ** power}${prefixes[power]?.toUpperCase()}i`];
  return withUnit(power > 1 && power < prefixes.length && binary.length < decimal.length ? binary : decimal, unit);
}

/** A chance or a quantile with all its digits: "99.9%". */
export function formatChance(share: number): string {
  return `${Number((100 * share).toPrecision(12))}%`;
}

/** Whole percents. Only what is exactly 0 or 1 reads as 0% or 100%. */
export function formatPercent(share: number | null | undefined): string {
  if (share === null || share === undefined || Number.isNaN(share)) return missing;
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(100 * share)}%`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function formatDollars(amount: number): string {
  if (amount < 0) return `−${formatDollars(-amount)}`;
  if (amount > 0 && amount < 0.1) return `$${Number(amount.toPrecision(2))}`;
  const decimals = amount < 100 ? 2 : 0;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals })}`;
}

export function formatMilliseconds(seconds: number): string {
  return `${formatValue(1000 * seconds, 2)} ms`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Turns a message of the API into a sentence. prism's own name keeps its small letter. */
export function sentence(text: string): string {
  const opened = text.startsWith("prism") ? text : text.charAt(0).toUpperCase() + text.slice(1);
  return opened.endsWith(".") ? opened : `${opened}.`;
}

function timeFormat(options: Intl.DateTimeFormatOptions): (seconds: number) => string {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (seconds) => format.format(1000 * seconds);
}

// Times are in the browser's zone.
export const formatClock = timeFormat({ hour: "2-digit", minute: "2-digit" });
export const formatClockExactly = timeFormat({ timeStyle: "medium" });
export const formatDay = timeFormat({ weekday: "short", day: "numeric", month: "short" });
export const formatMonth = timeFormat({ month: "short", year: "numeric" });
export const formatTime = (seconds: number) => `${formatDay(seconds)}, ${formatClock(seconds)}`;
