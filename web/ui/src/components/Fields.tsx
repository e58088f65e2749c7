import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { day, durationLiteral, hour, minute, parseDuration } from "../lib/duration";
import { formatValue, parseNumber } from "../lib/format";
import { Icon } from "./Icon";

interface FieldProps<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

/** Ties a label to the control that `children` makes with the id. */
export function Field({ label, help, children }: { label: string; help?: string; children: (id: string) => ComponentChildren }) {
  const id = useId();
  return (
    <div class="field" title={help}>
      <label for={id}>{label}</label>
      {children(id)}
    </div>
  );
}

interface InputProps {
  id: string;
  text: string;
  placeholder?: string;
  suggestions?: string[];
  onChange: (input: HTMLInputElement) => void;
}

/** An input that reports on Enter or when it is left. Only a new text replaces what is being typed. */
export function TextInput({ id, text, placeholder, suggestions, onChange }: InputProps) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current!.value = text;
    input.current!.setCustomValidity("");
  }, [text]);
  const list = suggestions && `${id}-suggestions`;
  return (
    <>
      <input
        ref={input}
        id={id}
        list={list}
        placeholder={placeholder}
        autocomplete="off"
        spellcheck={false}
        onChange={() => onChange(input.current!)}
      />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((suggestion) => (
            <option value={suggestion} />
          ))}
        </datalist>
      )}
    </>
  );
}

interface ParsedProps<T> {
  id: string;
  text: string;
  parse: (text: string) => T | undefined;
  advice: string;
  onChange: (value: T) => void;
}

/** An input that passes on only what it can read, and otherwise says what to type. */
function ParsedInput<T>({ id, text, parse, advice, onChange }: ParsedProps<T>) {
  function commit(input: HTMLInputElement) {
    const value = parse(input.value);
    input.setCustomValidity(value === undefined ? advice : "");
    if (value === undefined) input.reportValidity();
    else onChange(value);
  }
  return <TextInput id={id} text={text} onChange={commit} />;
}

export function TextField({ label, value, onChange }: FieldProps<string>) {
  const parse = (text: string) => text.trim() || undefined;
  return (
    <Field label={label}>{(id) => <ParsedInput id={id} text={value} parse={parse} advice="Give a value." onChange={onChange} />}</Field>
  );
}

export function NumberField({ label, value, onChange, above = -Infinity, below = Infinity, advice }: FieldProps<number> & NumberBounds) {
  function parse(text: string) {
    const number = parseNumber(text);
    return number !== undefined && number > above && number < below ? number : undefined;
  }
  return (
    <Field label={label}>
      {(id) => (
        <span class="short">
          <ParsedInput id={id} text={formatValue(value, 15)} parse={parse} advice={advice} onChange={onChange} />
        </span>
      )}
    </Field>
  );
}

interface NumberBounds {
  above?: number;
  below?: number;
  advice: string;
}

const durationStops = [
  ...[5, 10, 20, 30].map((n) => n * minute),
  ...[1, 2, 3, 6, 12].map((n) => n * hour),
  ...[1, 2, 3, 7, 14, 28, 90, 180, 365].map((n) => n * day),
];

export function DurationField({ label, value, onChange }: FieldProps<number>) {
  const shorter = durationStops.findLast((stop) => stop < value);
  const longer = durationStops.find((stop) => stop > value);
  return (
    <Field label={label}>
      {(id) => (
        <span class="stepper">
          <button type="button" aria-label={`${label}: shorter`} disabled={!shorter} onClick={() => onChange(shorter!)}>
            <Icon name="minus" />
          </button>
          <ParsedInput
            id={id}
            text={durationLiteral(value)}
            parse={parseDuration}
            advice="Give a duration, such as 6h or 2d."
            onChange={onChange}
          />
          <button type="button" aria-label={`${label}: longer`} disabled={!longer} onClick={() => onChange(longer!)}>
            <Icon name="plus" />
          </button>
        </span>
      )}
    </Field>
  );
}

/** A choice among a few options, as a row of buttons. */
export function Segmented<T extends string>({ label, value, onChange, options }: FieldProps<T> & { options: Record<T, string> }) {
  return (
    <span class="segmented" role="group" aria-label={label}>
      {(Object.keys(options) as T[]).map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {options[option]}
        </button>
      ))}
    </span>
  );
}
