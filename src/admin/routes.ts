/** The admin port's HTTP API. It listens on loopback only, and refuses what a page from another site could send. */
import type { Context } from 'hono';
import { ClientError, InvalidRequestError } from '../base/errors.ts';
import type { Log } from '../env/env.ts';
import { type HttpHandler, isLoopback } from '../env/network.ts';
import type { Failure, TableSelection } from './api.ts';
import type { Operations } from './operations.ts';

const MAX_BODY_BYTES = 64 * 1024;

export async function loadRoutes(operations: Operations, log: Log): Promise<HttpHandler> {
  const { Hono } = await import('hono');
  const app = new Hono();
  app.use(async (context, next) => refusal(context) ?? next());
  app.get('/status', (context) => context.json(operations.status()));
  for (const name of ['flush', 'compact'] as const) {
    app.post(`/${name}`, async (context) => {
      await operations[name](toSelection(await context.req.json().catch(() => undefined)));
      return context.json({});
    });
  }
  app.notFound(({ req }) => failure(404, `There is no ${req.method} ${req.path}`));
  app.onError((error) => {
    if (!(error instanceof ClientError)) log.error(`An admin request failed unexpectedly: ${error.stack}`);
    return failure(error instanceof InvalidRequestError ? 400 : 500, error.message);
  });
  return app.fetch;
}

function refusal({ req }: Context): Response | undefined {
  const url = new URL(req.url);
  // A site can point its own name at 127.0.0.1, which makes the browser take this port for that site's.
  if (!isLoopback(url.hostname)) return failure(403, `The Host must be a loopback address, not ${url.hostname}`);
  if ((req.header('origin') ?? url.origin) !== url.origin) return failure(403, 'Pages of other sites are refused');
  if (req.method !== 'POST') return undefined;
  // A browser sends this type to another site only if that site agrees, which we never do.
  if (!/^application\/json\s*(;|$)/i.test(req.header('content-type') ?? '')) {
    return failure(415, 'The Content-Type must be application/json');
  }
  const fits = Number(req.header('content-length')) <= MAX_BODY_BYTES;
  return fits ? undefined : failure(413, `The Content-Length must be given, and at most ${MAX_BODY_BYTES}`);
}

function toSelection(body: unknown): TableSelection {
  if (typeof body === 'object' && body !== null && !Array.isArray(body)) {
    const { keyspace, tables = [], ...unknown } = body as Record<string, unknown>;
    if (
      Object.keys(unknown).length === 0 &&
      Array.isArray(tables) &&
      tables.every((name) => typeof name === 'string')
    ) {
      if (typeof keyspace === 'string') return { keyspace, tables };
      if (keyspace === undefined && tables.length === 0) return {};
    }
  }
  throw new InvalidRequestError('Expected {}, {"keyspace": "name"} or {"keyspace": "name", "tables": ["name"]}');
}

function failure(status: number, error: string): Response {
  return Response.json({ error } satisfies Failure, { status });
}
