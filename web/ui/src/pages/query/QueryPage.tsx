import { useRef } from "preact/hooks";
import type { About } from "../../api/types";
import { Empty } from "../../components/Card";
import { Failure, Loaded } from "../../components/Loaded";
import { Annotations, Notice } from "../../components/Notice";
import { Editor } from "../../editor/Editor";
import { useResource } from "../../lib/resource";
import { setParams } from "../../lib/route";
import { Explore } from "../explore/Explore";
import { TakeAway } from "../takeaway/TakeAway";
import { Trust } from "../trust/Trust";
import { Why } from "../why/Why";
import { demoQuery, Examples, Welcome } from "./Examples";
import { find, viewOf } from "./view";

const pages = { "": Explore, why: Why, trust: Trust, "take-away": TakeAway };

/** The settings that mean nothing for another query. */
const cleared = { series: "", threshold: "", direction: "", name: "", capacity: "" };

interface Props {
  page: keyof typeof pages;
  params: URLSearchParams;
  about: About;
}

/** The editor, over whichever page is showing its query. */
export function QueryPage({ page, params, about }: Props) {
  // Only the demo starts with a query: a real upstream is not asked for weeks of data unbidden.
  const query = params.get("query") ?? (about.synthetic ? demoQuery : "");
  const refresh = useRef(() => {});

  function submit(next: string) {
    if (next === query) refresh.current();
    else setParams({ ...cleared, query: next }, "push");
  }

  return (
    <>
      <Editor query={query} functions={about.functions} onSubmit={submit} />
      {about.synthetic && query !== "" && <Examples query={query} page={page} />}
      {query === "" ? <Welcome page={page} /> : <Result key={query} page={page} query={query} params={params} refresh={refresh} />}
    </>
  );
}

interface ResultProps extends Omit<Props, "about"> {
  query: string;
  /** Is given the function that forecasts again from the present. */
  refresh: { current: () => void };
}

function Result({ page, query, params, refresh }: ResultProps) {
  const found = useResource([params.get("horizon")], (signal) => find(query, params, signal));
  refresh.current = found.reload;
  const Page = pages[page];
  if (found.error && (params.has("horizon") || params.has("range"))) {
    // They may be what was refused, and their fields have gone with the page.
    return (
      <>
        <Failure resource={found} />
        <button type="button" class="more" onClick={() => setParams({ horizon: "", range: "" })}>
          Reset the history and horizon
        </button>
      </>
    );
  }
  return (
    <Loaded resource={found} waiting="Reading the history. The first time, this can take a while.">
      {(data) => (
        <>
          <Annotations of={data} />
          {data.subject.shifted && (
            <Notice kind="info">The forecast below starts now, without the query's offset or @. Trust moves the origin.</Notice>
          )}
          {data.series.length > 0 ? (
            <Page view={viewOf(data, params)} />
          ) : (
            <Empty>
              <strong>Nothing to forecast</strong>
              No live series matches this query. Check the metric's name and its labels.
            </Empty>
          )}
        </>
      )}
    </Loaded>
  );
}
