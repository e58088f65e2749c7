// The replies of prism's API. Times are Unix seconds.

export type Labels = Record<string, string>;

/** A successful reply. */
export interface Reply<T> {
  data: T;
  warnings?: string[];
  infos?: string[];
}

export interface FunctionDoc {
  name: string;
  usage: string;
  doc: string;
  example: string;
}

export interface About {
  version: string;
  synthetic: boolean;
  functions: FunctionDoc[];
}

/** What a query forecasts. */
export interface Subject {
  series: string;
  history: string;
  default_history: boolean;
  shifted: boolean;
  function?: string;
  arguments: { ahead?: number; window?: number; threshold?: number };
  now: number;
}

export interface Shape {
  values: number[];
  share: number;
  days: number[];
}

export interface Explanation {
  step_seconds: number;
  history_seconds: number;
  glitches: number;
  shapes: Shape[];
  periods: { seconds: number; strength: number }[];
  weights: { primitive: string; component: string; description: string; share: number }[];
}

export interface Score {
  method: string;
  error: number | null;
  pinball: number | null;
  coverage: number | null;
  burst_recall: number | null;
  burst_precision: number | null;
}

export interface Backtest {
  origins: number;
  bursts: number;
  outcome?: "wins" | "ties" | "loses";
  verdict: string;
  scores: Score[];
}

export interface Status {
  upstream: { url: string; error?: string; history?: "remote-read" | "query"; seconds?: number };
  cache: {
    shared: boolean;
    bytes: number;
    max_bytes: number;
    entries: number;
    hits: number;
    shared_hits: number;
    misses: number;
    evictions: number;
  };
  ruler: boolean;
}

export interface Alert {
  labels: Labels;
  annotations?: Labels;
  state: string;
  activeAt: string;
  value: string;
}

export interface Rule {
  name: string;
  query: string;
  type: "alerting" | "recording";
  health: string;
  lastError?: string;
  state?: string;
  alerts?: Alert[];
}

export interface RuleGroup {
  name: string;
  file: string;
  rules: Rule[];
}
