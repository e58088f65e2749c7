// Controls for the settings that the pages about one query share.
import { DurationField, Field } from "../../components/Fields";
import { durationLiteral, parseDuration } from "../../lib/duration";
import { setParams } from "../../lib/route";
import { focusOf, type View } from "./view";

export function SpanField({ view, name }: { view: View; name: "range" | "horizon" }) {
  const label = name === "range" ? "History" : "Horizon";
  return (
    <DurationField
      label={label}
      value={parseDuration(view.params.get(name)) ?? view[name]}
      onChange={(seconds) => setParams({ [name]: durationLiteral(seconds) })}
    />
  );
}

export function SeriesPicker({ view }: { view: View }) {
  if (view.series.length < 2) return null;
  return (
    <Field label="Series">
      {(id) => (
        <select id={id} value={focusOf(view).key} onChange={(event) => setParams({ series: event.currentTarget.value })}>
          {view.series.map(({ key, name }) => (
            <option key={key} value={key}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
