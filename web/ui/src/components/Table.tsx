import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  numeric?: boolean;
  help?: string;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey?: (row: Row) => string;
  highlighted?: (row: Row) => boolean;
}

const firstRows = 12;
const furtherRows = 100;

/** A table that scrolls sideways on a narrow screen, and shows a long list a part at a time. */
export function Table<Row>({ label, columns, rows, rowKey, highlighted }: Props<Row>) {
  const [shown, setShown] = useState(firstRows);
  return (
    <>
      <div class="table" role="group" aria-label={label} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {columns.map(({ title, numeric, help }) => (
                <th scope="col" class={numeric ? "numeric" : undefined} title={help}>
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, shown).map((row) => (
              <tr key={rowKey?.(row)} class={highlighted?.(row) ? "highlighted" : undefined}>
                {columns.map(({ cell, numeric }) => (
                  <td class={numeric ? "numeric" : undefined}>{cell(row)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + furtherRows)}>
          Show more ({shown} of {rows.length})
        </button>
      )}
    </>
  );
}
