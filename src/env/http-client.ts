/** Calls HTTP servers that take JSON, and give JSON whole or line by line. */
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import type { SecureContext } from 'node:tls';

export interface HttpCall {
  /** What to post. Without it, the call is a GET. */
  readonly json?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  /** For HTTPS: whom to trust, if not the system's authorities, and the certificate to show. */
  readonly secureContext?: SecureContext;
  /** Takes a successful answer's lines as they come, in place of the body. */
  readonly onLine?: (line: string) => void;
}

export interface HttpAnswer {
  readonly status: number;
  readonly body: string;
}

/** Waits however long the answer takes, unless the signal aborts it. */
export async function callHttp(url: string, { json, headers, onLine, ...options }: HttpCall): Promise<HttpAnswer> {
  const send = url.startsWith('https:') ? (await import('node:https')).request : request;
  const method = json === undefined ? 'GET' : 'POST';
  const sent = send(url, {
    method,
    headers: { 'content-type': 'application/json', ...headers },
    agent: false,
    ...options,
  });
  // Once the answer has begun, its own stream reports a failure.
  sent.on('error', () => {}).end(JSON.stringify(json));
  const [response] = (await once(sent, 'response')) as IncomingMessage[];
  const status = response.statusCode ?? 0;
  let body = '';
  for await (const text of response.setEncoding('utf8')) {
    body += text;
    if (onLine === undefined || status !== 200) continue;
    const lines = body.split('\n');
    body = lines.pop()!;
    lines.forEach(onLine);
  }
  return { status, body };
}
