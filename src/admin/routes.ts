/** The admin port's HTTP API, put together from modules. A node imports it at the first request. */
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { ClientError, ClusterError, InvalidRequestError, messageOf } from '../base/errors.ts';
import type { HttpHandler } from '../env/network.ts';
import type { AnswerLine, Failure } from './api.ts';
import { type Guard, guardLoopback } from './guard.ts';
import { withLogin } from './login.ts';
import type { AdminModule, Command, Route, Say } from './module.ts';
import { MODULES } from './modules.ts';
import type { AdminServices } from './services.ts';

/** `extra` are the modules of higher layers. */
export function createRoutes(
  services: AdminServices,
  extra: readonly AdminModule[] = [],
  guard: Guard = withLogin(services.gate, guardLoopback),
): HttpHandler {
  const describe = (error: unknown): string => {
    const cause = error instanceof Error ? error.stack : messageOf(error);
    if (!(error instanceof ClientError)) services.env.log.error(`An admin request failed unexpectedly: ${cause}`);
    return messageOf(error);
  };
  const routeOf = ([name, command]: [string, Command]): Route => ({
    method: 'POST',
    path: `/${name}`,
    access: command.access,
    async handle(request, caller) {
      const args = command.parse(await request.json().catch(() => undefined));
      if (services.node.local.background.stopped && !command.whileDrained) {
        throw new ClusterError('The node is drained: restart it first');
      }
      return answer(async (say) => command.run(args, { caller, say }), describe);
    },
  });

  const app = new Hono();
  for (const { commands = {}, routes = [] } of [...MODULES.map((make) => make(services)), ...extra]) {
    for (const route of [...Object.entries(commands).map(routeOf), ...routes]) {
      app.on(route.method, route.path, async ({ req }) => route.handle(req.raw, await guard(req.raw, route.access)));
    }
  }
  app.notFound(({ req }) => failure(404, `There is no ${req.method} ${req.path}`));
  app.onError((error) => {
    if (error instanceof HTTPException) return error.res ?? failure(error.status, error.message);
    return failure(error instanceof InvalidRequestError ? 400 : 500, describe(error));
  });
  return app.fetch;
}

/** The answer starts with the first line, so a failure before any has its own status. The work outlives a client that leaves. */
function answer(work: (say: Say) => Promise<unknown>, describe: (error: unknown) => string): Promise<Response> {
  const { readable, writable } = new TransformStream<Uint8Array>();
  const writer = writable.getWriter();
  return new Promise((resolve, reject) => {
    let response: Response | undefined;
    const send = (line: AnswerLine): void => {
      resolve((response ??= new Response(readable, { headers: { 'content-type': 'application/x-ndjson' } })));
      writer.write(Buffer.from(`${JSON.stringify(line)}\n`)).catch(() => {});
    };
    work((progress) => send({ progress }))
      .then(
        (result = null) => send({ result }),
        (error: unknown) => (response ? send({ error: describe(error) }) : reject(error)),
      )
      .then(() => writer.close())
      .catch(() => {});
  });
}

function failure(status: number, error: string): Response {
  return Response.json({ error } satisfies Failure, { status });
}
