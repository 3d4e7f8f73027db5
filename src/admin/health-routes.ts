/** What Prometheus and an orchestrator's probes fetch. */
import type { AdminModule, Route } from './module.ts';
import type { AdminServices } from './services.ts';

export function healthRoutes({ node, requests, slowQueries, takesClients }: AdminServices): AdminModule {
  const { local, store } = node;
  const unhealthy = () => (store.health.isSound ? undefined : 'A sync has failed: the node needs a restart');
  const unready = (): string | undefined => {
    if (local.background.stopped) return 'The node is drained';
    if (!takesClients()) return 'The node is joining its cluster or loading its schema';
    return local.marks.at.rebuilding.length > 0 ? 'The node is copying tables from other replicas' : unhealthy();
  };
  const metrics = async (): Promise<Response> => {
    if (local.background.stopped) return new Response(`${unready()}\n`, { status: 503 });
    const { CONTENT_TYPE, gatherMetrics } = await import('../diagnostics/metrics/prometheus.ts');
    const text = await gatherMetrics(node, requests, slowQueries.count);
    return new Response(text, { headers: { 'content-type': CONTENT_TYPE } });
  };
  return {
    routes: [
      probe('/healthz', unhealthy),
      probe('/readyz', unready),
      { method: 'GET', path: '/metrics', access: 'read', handle: metrics },
    ],
  };
}

function probe(path: string, problem: () => string | undefined): Route {
  const handle = (): Response => {
    const text = problem();
    return new Response(`${text ?? 'ok'}\n`, { status: text === undefined ? 200 : 503 });
  };
  return { method: 'GET', path, access: 'open', handle };
}
