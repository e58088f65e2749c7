import type { RecommendOptions } from "../../api/advisor";
import { Card } from "../../components/Card";
import { ParamField } from "./ParamField";

const described = "your own";
const description = ["family", "parameters", "gflops", "samples"];
const basics = ["workload", "precision", "epochs", "cloud", "budget", "deadline", "io-share", "rank-by"];

const labels: Record<string, string> = {
  gflops: "GFLOPs per sample",
  samples: "Samples per epoch",
  budget: "Budget, $",
  "io-share": "I/O share",
  batch: "Batch size",
  memory: "GB per GPU",
  top: "Instances shown",
  "calibrate.gpu": "GPU",
  "calibrate.gpu-count": "GPU count",
  "calibrate.dcgm": "DCGM labels",
  "io.compute_time_s": "Compute time, s",
  "io.host_cpus": "Host CPUs",
  "io.host_memory_gb": "Host memory, GB",
};

const hints: Record<string, string> = {
  cloud: "any",
  family: "choose",
  parameters: "e.g. 110M",
  gflops: "e.g. 212",
  samples: "e.g. 1.2M",
  budget: "none",
  deadline: "none",
  "io-share": "0%",
};

/** "calibrate.epoch-time" reads "Epoch time". */
export function labelOf(name: string): string {
  const words = name.replace(/^\w+\./, "").replace(/[-_]/g, " ");
  return labels[name] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

function defaultWorkload({ workloads }: RecommendOptions): string | undefined {
  return (workloads.find(({ name }) => name === "resnet50") ?? workloads[0])?.name;
}

/** The recommender's request. It is undefined while a workload's description is incomplete. */
export function jobRequest(params: URLSearchParams, options: RecommendOptions): URLSearchParams | undefined {
  const isDescribed = params.get("workload") === described;
  if (isDescribed && !description.every((name) => params.has(name))) return undefined;
  const unused = isDescribed ? ["workload"] : description;
  const request = new URLSearchParams(
    [...params].filter(([name]) => !unused.includes(name) && options.parameters.some((p) => p.name === name)),
  );
  if (!isDescribed && !request.has("workload")) request.set("workload", defaultWorkload(options) ?? "");
  return request;
}

export function JobForm({ params, options }: { params: URLSearchParams; options: RecommendOptions }) {
  const choices: Record<string, string[]> = { workload: [...options.workloads.map(({ name }) => name), described], cloud: options.clouds };
  const suggestions: Record<string, string[]> = { "calibrate.instance": options.instances, "calibrate.gpu": options.gpus };
  const fields = (names: string[]) => (
    <div class="form grid">
      {names.map((name) => {
        const parameter = options.parameters.find((p) => p.name === name);
        const unset = name === "workload" ? defaultWorkload(options) : (parameter?.default ?? hints[name]);
        return (
          <ParamField
            key={name}
            {...{ params, name, unset }}
            label={labelOf(name)}
            help={parameter?.help}
            choices={choices[name] ?? parameter?.choices}
            suggestions={suggestions[name]}
            isSwitch={parameter?.switch}
          />
        );
      })}
    </div>
  );

  const rest = options.parameters.map(({ name }) => name).filter((name) => !basics.includes(name) && !description.includes(name));
  const calibration = rest.filter((name) => name.startsWith("calibrate."));
  return (
    <Card title="Training job" hint="Which cloud instance should run it? The answer follows as you change a field.">
      {fields(basics)}
      {params.get("workload") === described && fields(description)}
      <details open={rest.some((name) => params.has(name)) || undefined}>
        <summary>Memory, and calibration by a run that you measured</summary>
        {fields(rest.filter((name) => !calibration.includes(name)))}
        <p class="hint">A run that you measured corrects the estimates. Type it in, or have prism read it from DCGM's metrics.</p>
        {fields(calibration)}
      </details>
    </Card>
  );
}
