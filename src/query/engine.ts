/** Plans statements, and keeps those that will run again. */
import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { InvalidRequestError, UnpreparedError } from '../base/errors.ts';
import { nowSeconds } from '../env/clock.ts';
import type { BatchItem, Engine, Statement } from './api.ts';
import type { Services } from './context.ts';
import { WriterPool } from './select/writer-pool.ts';
import { PlannedStatement } from './statement.ts';
import { DEFAULT_LIMITS } from './strict/limits.ts';
import { checkBatch, runBatch } from './write/batch.ts';
import { ModificationPlan } from './write/modification.ts';
import { Receipts } from './write/receipts.ts';
import { bindSteps } from './write/step.ts';

const MIB = 1024 * 1024;
const PREPARED_BYTES = 64 * MIB;
const UNPREPARED_BYTES = 4 * MIB;
const ID_BYTES = 16;

export type EngineParts = Pick<Services, 'coordinator' | 'system' | 'env'> &
  Partial<Pick<Services, 'observers' | 'limits'>>;

export function createEngine(node: EngineParts): Engine {
  const { observers = [], limits = DEFAULT_LIMITS } = node;
  const receipts = new Receipts(observers, node.env.clock);
  const services: Services = { ...node, observers, limits, receipts, writers: new WriterPool() };
  const prepared = statementCache(PREPARED_BYTES);
  // Only those with markers: a text with its values spelled out seldom comes twice.
  const unprepared = statementCache(UNPREPARED_BYTES);
  // By their first byte. Making and hashing a string costs more than the look-up.
  const recentIds: (string | undefined)[] = Array.from({ length: 256 });

  return {
    plan(text, keyspace) {
      const known = unprepared.size > 0 ? unprepared.get(text) : undefined;
      if (known?.isCurrent() && (known.keyspace === undefined || known.keyspace === keyspace)) return known;
      const statement = new PlannedStatement(text, keyspace, services);
      if (statement.variables.length > 0) unprepared.set(text, statement);
      return statement;
    },

    prepare(text, keyspace) {
      const statement = new PlannedStatement(text, keyspace, services);
      if (estimateBytes(statement) > PREPARED_BYTES) {
        throw new InvalidRequestError(
          `Prepared statement of size ${estimateBytes(statement)} bytes is larger than allowed maximum of ${PREPARED_BYTES / MIB} MB: use markers for its values`,
        );
      }
      // A driver checks that it gets the same id again, perhaps on a connection that uses another keyspace by then.
      const hash = createHash('sha256').update(`${statement.keyspace ?? ''}\0${text}`);
      const id = hash.digest().subarray(0, ID_BYTES);
      prepared.set(id.toString('latin1'), statement);
      return { id, statement };
    },

    prepared(id) {
      if (id.length !== ID_BYTES) throw new UnpreparedError(id);
      let text = recentIds[id[0]];
      if (text === undefined || !spells(id, text)) text = recentIds[id[0]] = id.toString('latin1');
      const statement = prepared.get(text);
      if (!statement?.isCurrent()) throw new UnpreparedError(id);
      return statement;
    },

    batch(kind, items, options) {
      const now = options.nowSeconds ?? nowSeconds(services.env.clock);
      const statements = items.map(modificationOf);
      const plans = statements.map(({ plan }) => plan);
      checkBatch(kind, plans);
      const steps = bindSteps(plans, (plan, i) => plan.bind(statements[i].bind(items[i].values, options, now)));
      return runBatch(services.coordinator, kind, plans, steps, { options, nowSeconds: now });
    },
  };
}

function spells(bytes: Buffer, text: string): boolean {
  for (let i = 0; i < bytes.length; i++) if (bytes[i] !== text.charCodeAt(i)) return false;
  return true;
}

function statementCache(maxSize: number): LRUCache<string, PlannedStatement> {
  return new LRUCache({ maxSize, sizeCalculation: estimateBytes });
}

/** Covers the text, the tree and plan that it gives, and the slab in which the plan builds keys. */
function estimateBytes({ text, variables, columns }: PlannedStatement): number {
  const listItems = text.split(',').length;
  return 10 * 1024 + 32 * text.length + 512 * listItems + 256 * (variables.length + columns.length);
}

type Modifying = PlannedStatement & { readonly plan: ModificationPlan };

function modifies(statement: Statement): statement is Modifying {
  return statement instanceof PlannedStatement && statement.plan instanceof ModificationPlan;
}

function modificationOf({ statement }: BatchItem): Modifying {
  if (!modifies(statement)) {
    throw new InvalidRequestError('Invalid statement in batch: only UPDATE, INSERT and DELETE statements are allowed.');
  }
  return statement;
}
