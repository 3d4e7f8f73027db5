/** The admin port's HTTP API. It listens on loopback only, and refuses what a page from another site could send. */
import type { Context } from 'hono';
import { ClientError, InvalidRequestError, messageOf } from '../base/errors.ts';
import type { Log } from '../env/env.ts';
import { type HttpHandler, isLoopback } from '../env/network.ts';
import { type AnswerLine, type Arguments, type CommandName, COMMANDS, type Failure } from './api.ts';
import type { Operations, Say } from './operations.ts';

const MAX_BODY_BYTES = 64 * 1024;

const ARGUMENT_TYPES: Record<keyof Arguments, string> = {
  keyspace: 'string',
  tables: 'list of strings',
  full: 'boolean',
  primaryOnly: 'boolean',
  force: 'boolean',
  node: 'string',
  datacenter: 'string',
  key: 'string',
};

export async function loadRoutes(operations: Operations, log: Log): Promise<HttpHandler> {
  const { Hono } = await import('hono');
  const app = new Hono();
  app.use(async (context, next) => refusal(context) ?? next());
  const describe = (error: unknown): string => {
    const cause = error instanceof Error ? error.stack : messageOf(error);
    if (!(error instanceof ClientError)) log.error(`An admin request failed unexpectedly: ${cause}`);
    return messageOf(error);
  };
  for (const name of Object.keys(COMMANDS) as CommandName[]) {
    app.post(`/${name}`, async ({ req }) => {
      const args = toArguments(await req.json().catch(() => undefined), COMMANDS[name]);
      return answer((say) => operations.run(name, args, say), describe);
    });
  }
  app.notFound(({ req }) => failure(404, `There is no ${req.method} ${req.path}`));
  app.onError((error) => failure(error instanceof InvalidRequestError ? 400 : 500, describe(error)));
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

function toArguments(body: unknown, names: readonly (keyof Arguments)[]): Arguments {
  if (typeof body !== 'object' || body === null || Array.isArray(body)) {
    throw new InvalidRequestError('Expected a JSON object');
  }
  for (const [key, value] of Object.entries(body)) {
    const name = names.find((each) => each === key);
    if (name === undefined) throw new InvalidRequestError(`Unknown argument ${key}: expected {${names.join(', ')}}`);
    const isList = Array.isArray(value) && value.every((item) => typeof item === 'string');
    if (ARGUMENT_TYPES[name] !== (isList ? 'list of strings' : typeof value)) {
      throw new InvalidRequestError(`Expected a ${ARGUMENT_TYPES[name]} for ${name}`);
    }
  }
  const args: Arguments = body;
  if (args.tables?.length && args.keyspace === undefined) throw new InvalidRequestError('Tables need their keyspace');
  return args;
}

function failure(status: number, error: string): Response {
  return Response.json({ error } satisfies Failure, { status });
}
