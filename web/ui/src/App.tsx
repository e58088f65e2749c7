import { useEffect, useErrorBoundary } from "preact/hooks";
import { ask } from "./api/client";
import type { About } from "./api/types";
import { Header } from "./components/Header";
import { Loaded } from "./components/Loaded";
import { Notice } from "./components/Notice";
import { useResource } from "./lib/resource";
import { pageTitles } from "./lib/pages";
import { useRoute, type Route } from "./lib/route";
import { InstancesPage } from "./pages/instances/InstancesPage";
import { QueryPage } from "./pages/query/QueryPage";
import { StatusPage } from "./pages/status/StatusPage";

export function App() {
  const route = useRoute();
  const about = useResource([], (signal) => ask<About>("about", undefined, signal));
  useEffect(() => {
    document.title = `${pageTitles[route.page]} · prism`;
  }, [route.page]);

  return (
    <>
      <Header current={route.page} synthetic={about.data?.data.synthetic ?? false} />
      <main>
        <h1 class="unseen">{pageTitles[route.page]}</h1>
        <Loaded resource={about}>{({ data }) => <Page route={route} about={data} />}</Loaded>
      </main>
    </>
  );
}

function Page({ route, about }: { route: Route; about: About }) {
  const [bug, reset] = useErrorBoundary(reportError);
  useEffect(() => {
    if (bug) reset();
  }, [route]);

  if (bug) return <Notice kind="error">This page could not be drawn: {String(bug)}</Notice>;
  switch (route.page) {
    case "instances":
      return <InstancesPage params={route.params} />;
    case "status":
      return <StatusPage about={about} />;
    default:
      return <QueryPage page={route.page} params={route.params} about={about} />;
  }
}
