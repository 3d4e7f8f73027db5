/**
 * The metadata store in etcd, through its JSON gateway. Every swap leaves a receipt in its own transaction, so one whose
 * answer was lost can be sent again: the state never returns to an earlier value, and the receipt says who changed it.
 */
import { ClusterError, messageOf } from '../../base/errors.ts';
import type { Env } from '../../env/env.ts';
import type { HttpCall } from '../../env/http-client.ts';
import type { Network } from '../../env/network.ts';
import type { MetadataStore } from './store.ts';

const CALL_TIMEOUT_MS = 3000;
const WATCH_RETRY_MS = 1000;
/** A watch is renewed this often, since a connection that died in silence looks like one with nothing to say. */
const WATCH_LIFE_MS = 60_000;
/** A member that is cut off from the others then says so at once, where it would otherwise wait. */
const NEEDS_LEADER = { 'grpc-metadata-hasleader': 'true' };

/** The gateway leaves out whatever is false or empty. */
interface RangeAnswer {
  readonly kvs?: readonly { readonly value: string }[];
}

interface TransactionAnswer {
  readonly succeeded?: boolean;
  readonly responses: readonly { readonly response_range?: RangeAnswer }[];
}

export class EtcdMetadataStore implements MetadataStore {
  private readonly prefix: string;
  private readonly key: string;
  /** The index of the URL that last answered. */
  private preferred = 0;

  constructor(
    private readonly env: Pick<Env, 'clock' | 'random'>,
    private readonly network: Pick<Network, 'callHttp'>,
    private readonly urls: readonly string[],
    clusterName: string,
  ) {
    this.prefix = `/cenotaph/${encodeURIComponent(clusterName)}`;
    this.key = btoa(`${this.prefix}/state`);
  }

  async read(): Promise<Buffer | undefined> {
    const { kvs } = await this.call<RangeAnswer>(
      'kv/range',
      { key: this.key },
      'Reads and writes go on, but the schema and the set of nodes cannot change until it is back',
    );
    return kvs && Buffer.from(kvs[0].value, 'base64');
  }

  async swap(expected: Buffer | undefined, value: Buffer): Promise<boolean> {
    const { key } = this;
    const receipt = { key: btoa(`${this.prefix}/receipts/${this.env.random.bytes(16).toString('hex')}`) };
    const comparison = expected
      ? { target: 'VALUE', value: expected.toString('base64') }
      : { target: 'CREATE', create_revision: 0 };
    const transaction = {
      compare: [{ key, result: 'EQUAL', ...comparison }],
      success: [{ request_put: { key, value: value.toString('base64') } }, { request_put: receipt }],
      failure: [{ request_range: receipt }],
    };
    const { succeeded = false, responses } = await this.call<TransactionAnswer>(
      'kv/txn',
      transaction,
      'The change may or may not take effect: once etcd is back, check before you repeat it',
    );
    const applied = succeeded || responses[0].response_range?.kvs !== undefined;
    if (applied) this.post(this.urls[this.preferred], 'kv/deleterange', { json: receipt }).catch(() => {});
    return applied;
  }

  watch(listener: () => void): () => void {
    const stopper = new AbortController();
    const { signal } = stopper;
    let cancelRetry: (() => void) | undefined;
    const follow = (index: number): void => {
      const url = this.urls[index % this.urls.length];
      const retry = (): void => {
        if (!signal.aborted) cancelRetry = this.env.clock.after(WATCH_RETRY_MS, () => follow(index + 1));
      };
      // The first line only confirms the watch, and so stands for whatever was missed before it.
      const call = { json: { create_request: { key: this.key } }, signal, onLine: () => listener() };
      this.post(url, 'watch', call, WATCH_LIFE_MS).then(retry, retry);
    };
    follow(this.preferred);
    return () => {
      stopper.abort();
      cancelRetry?.();
    };
  }

  /** Tries each URL in turn, and the first again, which gives a lone member a second chance. */
  private async call<T>(path: string, json: unknown, consequence: string): Promise<T> {
    const { urls, preferred } = this;
    const causes = new Map<string, string>();
    for (let attempt = 0; attempt <= urls.length; attempt++) {
      const index = (preferred + attempt) % urls.length;
      try {
        const answer: T = JSON.parse(await this.post(urls[index], path, { json }));
        this.preferred = index;
        return answer;
      } catch (error) {
        causes.set(urls[index], messageOf(error));
      }
    }
    const details = [...causes].map(([url, cause]) => `${url}: ${cause}`).join('; ');
    throw new ClusterError(`etcd is unavailable (${details}). ${consequence}`);
  }

  private async post(url: string, path: string, call: HttpCall, timeoutMs = CALL_TIMEOUT_MS): Promise<string> {
    const limit = new AbortController();
    const abort = (): void => limit.abort();
    const cancel = this.env.clock.after(timeoutMs, abort);
    call.signal?.addEventListener('abort', abort);
    try {
      const options = { ...call, headers: NEEDS_LEADER, signal: limit.signal };
      const { status, body } = await this.network.callHttp(`${url}/v3/${path}`, options);
      if (status === 200) return body;
      throw new ClusterError(/"message":\s*"([^"]*)"/.exec(body)?.[1] ?? `HTTP status ${status}`);
    } catch (error) {
      throw limit.signal.aborted ? new ClusterError(`no answer in ${timeoutMs / 1000} s`) : error;
    } finally {
      cancel();
      call.signal?.removeEventListener('abort', abort);
    }
  }
}
