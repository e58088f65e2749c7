import { Field, TextInput } from "../../components/Fields";
import { setParams } from "../../lib/route";

interface Props {
  params: URLSearchParams;
  name: string;
  label: string;
  help?: string;
  /** What holds while the field is empty. */
  unset?: string;
  choices?: string[];
  suggestions?: string[];
  isSwitch?: boolean;
}

/** Edits one of the address's parameters as text, which the server reads and checks. */
export function ParamField({ params, name, label, help, unset, choices, suggestions, isSwitch }: Props) {
  const value = params.get(name) ?? "";
  const set = (next: string) => setParams({ [name]: next.trim() });
  if (isSwitch) {
    return (
      <label class="switch" title={help}>
        <input type="checkbox" checked={value !== ""} onChange={(event) => set(event.currentTarget.checked ? "true" : "")} />
        {label}
      </label>
    );
  }
  return (
    <Field label={label} help={help}>
      {(id) =>
        choices ? (
          <select id={id} value={value === unset ? "" : value} onChange={(event) => set(event.currentTarget.value)}>
            <option value="">{unset}</option>
            {choices.map((choice) => choice !== unset && <option value={choice}>{choice}</option>)}
          </select>
        ) : (
          <TextInput id={id} text={value} placeholder={unset} suggestions={suggestions} onChange={(input) => set(input.value)} />
        )
      }
    </Field>
  );
}
