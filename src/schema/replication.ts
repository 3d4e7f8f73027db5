/** A keyspace's `replication` option, to and from the map that CQL writes. */
import { ConfigurationError, InvalidRequestError } from '../base/errors.ts';
import type { Replication } from './schema.ts';
import { isInt, qualifiedClass, type SubOptions } from './setting.ts';

export const STRATEGY_PACKAGE = 'org.apache.cassandra.locator';

export interface ReplicationContext {
  readonly keyspace: string;
  /** Those that have nodes. */
  readonly datacenters: readonly string[];
  /** Whether those may stand in for others. */
  readonly lenient?: boolean;
  /** What an `ALTER` replaces, which supplies the factors that it leaves out. */
  readonly previous: Replication | undefined;
}

export function parseReplication({ class: name, ...options }: SubOptions, context: ReplicationContext): Replication {
  if (name === undefined) throw new ConfigurationError('Missing replication strategy class');
  const strategy = qualifiedClass(name, STRATEGY_PACKAGE);
  switch (strategy) {
    case `${STRATEGY_PACKAGE}.SimpleStrategy`:
      return parseSimple(options, context);
    case `${STRATEGY_PACKAGE}.NetworkTopologyStrategy`:
      return parseNetworkTopology(options, context);
    case `${STRATEGY_PACKAGE}.LocalStrategy`:
      throw new InvalidRequestError('Unable to use given strategy class: LocalStrategy is reserved for internal use.');
    default:
      throw new ConfigurationError(`Unable to find replication strategy class '${strategy}'`);
  }
}

/** The factors by sub-option: `replication_factor`, or each data centre's name. */
export function factorsOf(replication: Replication): ReadonlyMap<string, number> {
  if (replication.strategy === 'NetworkTopologyStrategy') return replication.factors;
  return new Map(replication.strategy === 'SimpleStrategy' ? [['replication_factor', replication.factor]] : []);
}

export function totalReplicas(replication: Replication): number {
  return [...factorsOf(replication).values()].reduce((sum, factor) => sum + factor, 0);
}

function parseSimple({ replication_factor, ...unknown }: SubOptions, context: ReplicationContext): Replication {
  const factor = replication_factor === undefined ? defaultFactor(context) : parseFactor(replication_factor);
  checkRecognized(Object.keys(unknown), 'SimpleStrategy', context);
  return { strategy: 'SimpleStrategy', factor };
}

function parseNetworkTopology({ replication_factor, ...named }: SubOptions, context: ReplicationContext): Replication {
  const { datacenters, previous } = context;
  const factors = new Map<string, number>();
  if (replication_factor !== undefined || Object.keys(named).length === 0) {
    const factor = replication_factor === undefined ? defaultFactor(context) : parseFactor(replication_factor);
    for (const datacenter of datacenters) factors.set(datacenter, factor);
    // A blanket factor only fills gaps, so that it cannot take replicas from a data centre by accident.
    if (previous?.strategy === 'NetworkTopologyStrategy') {
      for (const [datacenter, kept] of previous.factors) factors.set(datacenter, kept);
    }
  }
  for (const [datacenter, text] of Object.entries(named)) factors.set(datacenter, parseFactor(text));
  for (const [datacenter, factor] of factors) if (factor === 0) factors.delete(datacenter);

  if (factors.size === 0) throw new ConfigurationError('Configuration for at least one datacenter must be present');
  const unknown = [...factors.keys()].filter((datacenter) => !datacenters.includes(datacenter));
  if (!context.lenient) checkRecognized(unknown, 'NetworkTopologyStrategy', context);
  return { strategy: 'NetworkTopologyStrategy', factors };
}

function defaultFactor({ previous }: ReplicationContext): number {
  return previous?.strategy === 'SimpleStrategy' ? previous.factor : 1;
}

function parseFactor(text: string): number {
  const [, total = text, transient = '0'] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  if (!isInt(total)) throw new ConfigurationError(`Invalid replication factor. For input string: "${text}"`);
  if (Number(transient) > 0) throw new ConfigurationError('Transient replication is not enabled on this node');
  if (Number(total) < 0) throw new ConfigurationError(`Replication factor must be non-negative, found ${total}`);
  return Number(total);
}

function checkRecognized(unknown: readonly string[], strategy: string, { keyspace }: ReplicationContext): void {
  if (unknown.length === 0) return;
  throw new ConfigurationError(
    `Unrecognized strategy option {${unknown[0]}} passed to ${strategy} for keyspace ${keyspace}`,
  );
}
