import type { IOOptions, IOPrediction, IOSetting } from "../../api/advisor";
import { ask } from "../../api/client";
import { Card } from "../../components/Card";
import { Bars, Figures } from "../../components/Figures";
import { Loaded } from "../../components/Loaded";
import { Annotations } from "../../components/Notice";
import { formatValue } from "../../lib/format";
import { useResource } from "../../lib/resource";
import { setParams } from "../../lib/route";
import { labelOf } from "./JobForm";
import { ParamField } from "./ParamField";

/** It keeps this form's parameters apart from the recommender's. */
const prefix = "io.";
const basics = ["accelerators", "hosts"];

export function IOShare({ params }: { params: URLSearchParams }) {
  const options = useResource([], (signal) => ask<IOOptions>("ioshare/options", undefined, signal));
  return (
    <Card title="I/O share" hint="How much of a training run waits for storage.">
      <Loaded resource={options}>{({ data }) => <Form params={params} workloads={data.workloads} />}</Loaded>
    </Card>
  );
}

function Form({ params, workloads }: { params: URLSearchParams } & IOOptions) {
  const first = workloads[0]!;
  const workload = workloads.find(({ name }) => name === params.get(`${prefix}workload`)) ?? first;
  const inputs = workload.settings.filter((setting) => !setting.derived);
  const given = [...inputs.map(({ name }) => name), "extrapolate"].map((name) => [name, params.get(prefix + name) ?? ""]);
  const request = { ...Object.fromEntries(given), workload: workload.name };
  const prediction = useResource([request], (signal) => ask<IOPrediction>("ioshare", request, signal));

  const field = ({ name, min, max, choices, typical }: IOSetting) => (
    <ParamField
      key={name}
      params={params}
      name={prefix + name}
      label={labelOf(prefix + name)}
      help={choices ? undefined : `Measured from ${min} to ${max}`}
      unset={String(typical ?? "unset")}
      choices={choices}
    />
  );
  return (
    <>
      <div class="form grid">
        <ParamField
          params={params}
          name={`${prefix}workload`}
          label="Benchmark"
          unset={first.name}
          choices={workloads.map(({ name }) => name)}
        />
        {inputs.filter(({ name }) => basics.includes(name)).map(field)}
      </div>
      <Loaded resource={prediction}>{({ data }) => <Prediction prediction={data} />}</Loaded>
      <details open={prediction.error ? true : undefined}>
        <summary>More settings</summary>
        <div class="form grid">{inputs.filter(({ name }) => !basics.includes(name)).map(field)}</div>
        <ParamField params={params} name={`${prefix}extrapolate`} label="Extrapolate beyond the measured runs" isSwitch />
      </details>
    </>
  );
}

function Prediction({ prediction: { io_share_pct: share, influences, warnings, notes } }: { prediction: IOPrediction }) {
  const percent = (value: number) => `${value.toFixed(1)}%`;
  const largest = Math.max(...(influences ?? []).map(({ points }) => Math.abs(points)));
  const bars = (influences ?? []).slice(0, 3).map(({ setting, value, points }) => ({
    name: labelOf(prefix + setting),
    detail: typeof value === "number" ? formatValue(value) : value,
    length: Math.abs(points) / largest,
    value: `${points > 0 ? "+" : ""}${points.toFixed(1)} points`,
    colour: points > 0 ? "var(--bad)" : "var(--good)",
  }));
  return (
    <>
      <Annotations of={{ warnings }} />
      <div class="page-head">
        <Figures
          figures={[
            { title: "Waiting for storage", value: percent(share.value), detail: `${percent(share.low)} to ${percent(share.high)}` },
          ]}
        />
        <button type="button" onClick={() => setParams({ "io-share": percent(share.value) })}>
          Use in the ranking
        </button>
      </div>
      {bars.length > 0 && <Bars bars={bars} />}

      {notes?.map((note) => (
        <p class="hint">{note}</p>
      ))}
    </>
  );
}
