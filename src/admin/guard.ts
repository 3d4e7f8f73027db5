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
/** As a URL has it. */
const IP_ADDRESS = /^(?:[\d.]+|\[.+\])$/;

/** For a node where nobody logs in. */
export const guardLoopback: Guard = (request, access) => {
  const { hostname } = new URL(request.url);
  // A site can point its own name at this port's address, which makes the browser take the port for that site's.
  if (access !== 'open' && !isLoopback(hostname) && !IP_ADDRESS.test(hostname)) {
    refuse(403, `Where nobody has to log in, the Host must be localhost or an IP address, not ${hostname}`);
  }
  checkRequest(request);
  return {};
};

/** Refuses what a page from another site could send. */
export function checkRequest({ url: text, method, headers }: Request): void {
  const url = new URL(text);
  if ((headers.get('origin') ?? url.origin) !== url.origin) refuse(403, 'Pages of other sites are refused');
  if (method !== 'POST') return;
  // A browser sends this type to another site only if that site agrees, which we never do.
  if (!/^application\/json\s*(;|$)/i.test(headers.get('content-type') ?? '')) {
    refuse(415, 'The Content-Type must be application/json');
  }
  const fits = Number(headers.get('content-length') ?? NaN) <= MAX_BODY_BYTES;
  if (!fits) refuse(413, `The Content-Length must be given, and at most ${MAX_BODY_BYTES}`);
}

function refuse(status: HTTPException['status'], message: string): never {
  throw new HTTPException(status, { message });
}
