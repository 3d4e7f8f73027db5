/** Decides who may use the admin port. Every request passes here before its command or route. */
import { HTTPException } from 'hono/http-exception';
import { isLoopback } from '../env/network.ts';
import type { User } from '../query/access/gate.ts';
import type { Access } from './module.ts';

export interface Caller {
  /** None if nobody has to log in. */
  readonly user?: User;
}

/** Throws an `HTTPException` to refuse. */
export type Guard = (request: Request, access: Access) => Caller | Promise<Caller>;

const MAX_BODY_BYTES = 64 * 1024;

/** Refuses what a page from another site could send. */
export const guardLoopback: Guard = ({ url: text, method, headers }) => {
  const url = new URL(text);
  // A site can point its own name at 127.0.0.1, which makes the browser take this port for that site's.
  if (!isLoopback(url.hostname)) refuse(403, `The Host must be a loopback address, not ${url.hostname}`);
  if ((headers.get('origin') ?? url.origin) !== url.origin) refuse(403, 'Pages of other sites are refused');
  if (method !== 'POST') return {};
  // A browser sends this type to another site only if that site agrees, which we never do.
  if (!/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? '')) {
    refuse(415, 'The Content-Type must be application/json');
  }
  const fits = Number(headers.get('content-length') ?? NaN) <= MAX_BODY_BYTES;
  if (!fits) refuse(413, `The Content-Length must be given, and at most ${MAX_BODY_BYTES}`);
  return {};
};

function refuse(status: HTTPException['status'], message: string): never {
  throw new HTTPException(status, { message });
}
