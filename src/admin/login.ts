/**
 * Makes the admin port's callers log in as a role, by HTTP's basic scheme, wherever clients have to. As with Cassandra's
 * JMX, the permissions are those on `ALL MBEANS`: `SELECT` to look at a node, and `EXECUTE` to change it.
 */
import { HTTPException } from 'hono/http-exception';
import { auth } from 'hono/utils/basic-auth';
import { OverloadedError, UnauthorizedError } from '../base/errors.ts';
import { AuthenticationError, type Gate } from '../query/access/gate.ts';
import type { Failure } from './api.ts';
import { checkRequest, type Guard } from './guard.ts';

const CHALLENGE = { 'www-authenticate': 'Basic realm="Cenotaph", charset="UTF-8"' };

export function withLogin(gate: Gate, anonymous: Guard): Guard {
  return async (request, access) => {
    if (access === 'open' || !gate.demandsLogin) return anonymous(request, access);
    checkRequest(request);
    try {
      const given = auth(request);
      if (!given) throw new AuthenticationError('This node needs a role and its password: give --username');
      const user = await gate.logIn(given.username, given.password, 'the admin port');
      user.rights.require(access === 'read' ? 'SELECT' : 'EXECUTE', 'mbean');
      return { user };
    } catch (error) {
      if (error instanceof AuthenticationError) throw refusal(401, error, CHALLENGE);
      if (error instanceof UnauthorizedError) throw refusal(403, error);
      throw error instanceof OverloadedError ? refusal(429, error) : error;
    }
  };
}

function refusal(status: HTTPException['status'], { message }: Error, headers = {}): HTTPException {
  return new HTTPException(status, { res: Response.json({ error: message } satisfies Failure, { status, headers }) });
}
