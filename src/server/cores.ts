/** A node in a child process, so that it has a core to itself. Without etcd, the parent keeps the metadata store. */
import { ClusterError, messageOf } from '../base/errors.ts';
import type { MetadataStore } from '../cluster/metadata/store.ts';
import { type Channel, parentChannel, startChild } from '../env/processes.ts';
import { type NodeOptions, type Served, startNode } from './node.ts';
import { isExpected, SetupError } from './settings.ts';

type Addresses = Pick<Served, 'host' | 'port' | 'adminHost' | 'adminPort'>;
type StoreCall =
  { readonly kind: 'read' } | { readonly kind: 'swap'; readonly expected?: Buffer; readonly value: Buffer };
type Answer = { readonly result?: unknown; readonly error?: string };

type ToChild =
  | { readonly kind: 'start'; readonly options: NodeOptions }
  | { readonly kind: 'changed' }
  | ({ readonly kind: 'answer'; readonly id: number } & Answer);

type ToParent =
  | { readonly kind: 'listening' | 'ready' | 'dismissed' }
  | { readonly kind: 'started'; readonly addresses: Addresses }
  | { readonly kind: 'failed'; readonly error: string }
  | { readonly kind: 'call'; readonly id: number; readonly call: StoreCall };

/** `onExit` hears of a child that ends unasked, with the cause unless a signal stopped it cleanly. */
export async function startCore(
  options: NodeOptions,
  store: MetadataStore | undefined,
  onExit: (failure: string | undefined) => void,
): Promise<Served> {
  const child = startChild<ToChild, ToParent>(['core']);
  const stopWatching = store?.watch(() => child.send({ kind: 'changed' }));
  let asked = false;
  const stop = async (): Promise<void> => {
    asked = true;
    child.close();
    await child.closed;
    stopWatching?.();
  };
  const dismissed = new Promise<void>((resolve) => child.onMessage(({ kind }) => kind === 'dismissed' && resolve()));
  const ready = new Promise<void>((resolve, reject) =>
    child.onMessage((message) => {
      if (message.kind === 'ready') resolve();
      else if (message.kind === 'failed') reject(new SetupError(message.error));
    }),
  );
  ready.catch(() => {});
  const addresses = await new Promise<Addresses>((resolve, reject) => {
    child.onMessage((message) => {
      if (message.kind === 'listening') child.send({ kind: 'start', options });
      else if (message.kind === 'started') resolve(message.addresses);
      else if (message.kind === 'failed') reject(new SetupError(message.error));
      else if (message.kind === 'call') {
        void obey(message.call, store!).then((answer) => child.send({ kind: 'answer', id: message.id, ...answer }));
      }
    });
    void child.closed.then((how) =>
      reject(new SetupError(`A node's process ended as it started (${how ?? 'stopped'})`)),
    );
  }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  void child.closed.then((how) => asked || onExit(how));
  return { ...addresses, ready, dismissed, stop };
}

/** The child's side. It runs until `signalled`, or until its parent lets go or dies. */
export async function runCore(signalled: Promise<void>): Promise<void> {
  const parent = parentChannel<ToParent, ToChild>();
  if (!parent) throw new SetupError('This command is started by serve --cores');
  const stopping = Promise.race([signalled, parent.closed]).then(() => undefined);
  const told = new Promise<NodeOptions>((resolve) => {
    parent.onMessage((message) => message.kind === 'start' && resolve(message.options));
  });
  parent.send({ kind: 'listening' });
  try {
    const options = await Promise.race([told, stopping]);
    if (options === undefined) return;
    const node = await startNode(options, undefined, undefined, new ParentStore(parent));
    const { host, port, adminHost, adminPort } = node;
    parent.send({ kind: 'started', addresses: { host, port, adminHost, adminPort } });
    node.ready.then(
      () => parent.send({ kind: 'ready' }),
      (error: unknown) => parent.send({ kind: 'failed', error: messageOf(error) }),
    );
    void node.dismissed.then(() => parent.send({ kind: 'dismissed' }));
    await stopping;
    await node.stop();
  } catch (error) {
    if (!isExpected(error)) throw error;
    parent.send({ kind: 'failed', error: messageOf(error) });
    await stopping;
  } finally {
    parent.close();
  }
}

async function obey(call: StoreCall, store: MetadataStore): Promise<Answer> {
  try {
    return { result: await (call.kind === 'read' ? store.read() : store.swap(call.expected, call.value)) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

class ParentStore implements MetadataStore {
  private readonly listeners = new Set<() => void>();
  private readonly waiting = new Map<number, (answer: Answer) => void>();
  private nextId = 0;
  private gone: Answer | undefined = undefined;

  constructor(private readonly parent: Channel<ToParent, ToChild>) {
    parent.onMessage((message) => {
      if (message.kind === 'answer') this.waiting.get(message.id)?.(message);
      else if (message.kind === 'changed') for (const listener of this.listeners) listener();
    });
    void parent.closed.then(() => {
      this.gone = { error: 'The node is shutting down' };
      for (const finish of this.waiting.values()) finish(this.gone);
    });
  }

  read(): Promise<Buffer | undefined> {
    return this.call({ kind: 'read' });
  }

  swap(expected: Buffer | undefined, value: Buffer): Promise<boolean> {
    return this.call({ kind: 'swap', expected, value });
  }

  watch(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  private async call<T>(call: StoreCall): Promise<T> {
    const id = this.nextId++;
    this.parent.send({ kind: 'call', id, call });
    const { result, error } = this.gone ?? (await new Promise<Answer>((resolve) => this.waiting.set(id, resolve)));
    this.waiting.delete(id);
    if (error !== undefined) throw new ClusterError(error);
    return result as T;
  }
}
