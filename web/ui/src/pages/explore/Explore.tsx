import { useMemo, useState } from "preact/hooks";
import { Card } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { withExtra } from "../../lib/resource";
import { SpanField } from "../query/Controls";
import { setThreshold, ThresholdFields, thresholdOf } from "../query/Threshold";
import type { View } from "../query/view";
import { AsWritten } from "./AsWritten";
import { Crossings } from "./Crossings";
import { ForecastChart } from "./ForecastChart";
import { mostLines, useOutlook, useSpreads } from "./outlook";

export function Explore({ view }: { view: View }) {
  const outlook = useOutlook(view);
  const spreads = useSpreads(view);
  const settled = useMemo(
    () =>
      outlook.data &&
      thresholdOf(
        view,
        outlook.data.lines.map((line) => line.values),
      ),
    [outlook.data, view.params],
  );
  // Browsers limit how often the address may change, so a drag reaches it only at its end.
  const [dragged, setDragged] = useState<number>();
  const threshold = settled && { ...settled, value: dragged ?? settled.value };

  function drop(value: number) {
    setThreshold(value);
    setDragged(undefined);
  }

  const tools = (
    <>
      <SpanField view={view} name="range" />
      <SpanField view={view} name="horizon" />
      {threshold && <ThresholdFields threshold={threshold} />}
    </>
  );
  return (
    <>
      {view.subject.function && <AsWritten view={view} />}
      {view.series.length > mostLines && (
        <Notice kind="info">
          {view.series.length} series are too many to draw together. Select one in the table, or aggregate them, as in sum by (job) (…).
        </Notice>
      )}
      <Card title="Forecast" hint={view.subject.function && <code>{view.subject.series}</code>} tools={tools}>
        <Loaded resource={withExtra(outlook, spreads)} waiting="Forecasting…">
          {(data) => (
            <ForecastChart view={view} outlook={data} spreads={spreads.data} threshold={threshold!} onDrag={setDragged} onDrop={drop} />
          )}
        </Loaded>
      </Card>
      {threshold && <Crossings view={view} threshold={threshold} />}
    </>
  );
}
