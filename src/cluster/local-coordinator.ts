/** The coordinator of a node that is its own only replica, and keeps its metadata in its data folder. */
import { join } from 'node:path';
import type { Consistency } from '../base/consistency.ts';
import { StorageError } from '../base/errors.ts';
import type { Eventually } from '../base/eventually.ts';
import { Serial } from '../base/serial.ts';
import type { Env } from '../env/env.ts';
import { randomUuid } from '../env/random.ts';
import { type Mutation, MutationBuilder } from '../rows/mutation.ts';
import type { ReadCommand, ReadStats, RowSink } from '../rows/read.ts';
import { schemaFromJson, schemaToJson } from '../schema/json.ts';
import { EMPTY_SCHEMA, type Schema } from '../schema/schema.ts';
import type { Table } from '../schema/table.ts';
import { Document, makeDurableDirectory } from '../storage/document.ts';
import { Store, type StoreSettings } from '../storage/store.ts';
import { UUID } from '../types/uuids.ts';
import { checkAvailable } from './availability.ts';
import type { Coordinator, NodeIdentity } from './coordinator.ts';

export interface LocalSettings extends StoreSettings {
  readonly clusterName: string;
  readonly datacenter: string;
  readonly rack: string;
}

interface Metadata {
  readonly hostId: string;
  readonly tokens: readonly string[];
  readonly schema: unknown;
}

const TOKENS = 16;

export class LocalCoordinator implements Coordinator {
  private readonly builder = new MutationBuilder();
  private readonly schemaChanges = new Serial();
  private readonly watchers = new Set<(before: Schema, after: Schema) => void>();
  private lastTimestamp: number;

  private constructor(
    private readonly env: Env,
    readonly identity: NodeIdentity,
    public schema: Schema,
    readonly store: Store,
    private readonly saveSchema: (schema: Schema) => Promise<void>,
    private readonly unlock: () => void,
  ) {
    this.lastTimestamp = store.newestStamp;
  }

  static async open(env: Env, settings: LocalSettings): Promise<LocalCoordinator> {
    const { directory, clusterName, datacenter, rack } = settings;
    await makeDurableDirectory(env.files, directory);
    const unlock = env.files.tryLock(join(directory, 'lock'));
    if (!unlock) throw new StorageError(`${directory} is in use by another node: stop it, or choose another folder`);
    try {
      const document = new Document<Metadata>(env.files, join(directory, 'metadata'));
      const metadata = document.read() ?? (await createMetadata(env, directory, document));
      const schema = schemaFromJson(metadata.schema);
      const identity = { clusterName, datacenter, rack, hostId: metadata.hostId, tokens: metadata.tokens.map(BigInt) };
      const store = await Store.open(env, settings, tablesOf(schema));
      const save = (changed: Schema): Promise<void> => document.write({ ...metadata, schema: schemaToJson(changed) });
      return new LocalCoordinator(env, identity, schema, store, save, unlock);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  changeSchema(change: (current: Schema) => Schema): Promise<void> {
    return this.schemaChanges.run(async () => {
      const before = this.schema;
      const changed = change(before);
      if (changed === before) return;
      const after = { ...changed, version: UUID.decode(randomUuid(this.env.random)) };
      // A table has its store before the schema names it and until the schema has dropped it. Start-up drops strays.
      const known = new Set(tablesOf(before).map(({ id }) => id));
      await this.store.setTables([...tablesOf(before), ...tablesOf(after).filter(({ id }) => !known.has(id))]);
      await this.store.health.guard(() => this.saveSchema(after));
      this.store.alterTables(tablesOf(after));
      this.schema = after;
      for (const watcher of this.watchers) watcher(before, after);
      await this.store.setTables(tablesOf(after));
    });
  }

  watchSchema(listener: (before: Schema, after: Schema) => void): () => void {
    this.watchers.add(listener);
    return () => void this.watchers.delete(listener);
  }

  nextTimestamp(): number {
    return (this.lastTimestamp = Math.max(this.lastTimestamp + 1, this.env.clock.nowMs() * 1000));
  }

  beginMutation(nowSeconds: number): MutationBuilder {
    return this.builder.begin(this.nextTimestamp(), nowSeconds);
  }

  write(mutation: Mutation, consistency: Consistency): Promise<void> {
    for (const table of mutation.tables) this.checkAvailable(table, consistency, 'write');
    return this.store.write(mutation);
  }

  read(command: ReadCommand, consistency: Consistency, sink: RowSink): Eventually<ReadStats> {
    this.checkAvailable(command.table, consistency, 'read');
    return this.store.read(command, sink);
  }

  truncate(table: Table): Promise<void> {
    return this.store.truncate(table);
  }

  async close(): Promise<void> {
    await this.schemaChanges.idle();
    await this.store.close();
    this.unlock();
  }

  private checkAvailable(table: Table, consistency: Consistency, operation: 'read' | 'write'): void {
    const keyspace = this.schema.keyspaces.get(table.keyspace);
    if (keyspace) checkAvailable(keyspace.replication, this.identity.datacenter, consistency, operation);
  }
}

async function createMetadata(env: Env, directory: string, document: Document<Metadata>): Promise<Metadata> {
  // Without its schema every table would look dropped, and be removed.
  if (Store.existsIn(env, directory)) {
    throw new StorageError(
      `${directory} holds data but ${document.path} is missing: it is not a Cenotaph folder, or needs restoring from a backup`,
    );
  }
  const tokens = Array.from({ length: TOKENS }, () => String(env.random.bytes(8).readBigInt64BE()));
  const metadata = { hostId: UUID.decode(randomUuid(env.random)), tokens, schema: schemaToJson(EMPTY_SCHEMA) };
  await document.write(metadata);
  return metadata;
}

function tablesOf(schema: Schema): Table[] {
  return [...schema.keyspaces.values()].flatMap(({ tables }) => [...tables.values()]);
}
