/** `CREATE`, `ALTER` and `DROP KEYSPACE`. */
import { isDeepStrictEqual } from 'node:util';
import { AlreadyExistsError, InvalidRequestError } from '../../base/errors.ts';
import type { AlterKeyspace, CreateKeyspace, DropKeyspace } from '../../cql/ast.ts';
import { factorsOf, parseReplication } from '../../schema/replication.ts';
import type { Keyspace, Replication } from '../../schema/schema.ts';
import { checkKnown, readBoolean, readMap, type Setting, type Settings } from '../../schema/setting.ts';
import type { PlanContext } from '../context.ts';
import { type Apply, existing } from './change.ts';

const PROPERTIES = ['durable_writes', 'replication'];

export function createKeyspace(
  { keyspace: name, ifNotExists, properties }: CreateKeyspace,
  context: PlanContext,
): Apply {
  return (keyspace, warn) => {
    checkKnown(properties, PROPERTIES);
    const setting = properties.get('replication');
    if (setting === undefined) throw new InvalidRequestError("Missing mandatory option 'replication'");
    if (keyspace || context.isSystem(name)) {
      if (ifNotExists) return keyspace;
      throw new AlreadyExistsError(`Cannot add existing keyspace "${name}"`, name);
    }
    const durableWrites = durability(properties, true);
    const replication = replicationOf(setting, name, undefined, context);
    shortages(replication, name, context).forEach(warn);
    return { name, replication, durableWrites, tables: new Map(), types: new Map() };
  };
}

export function alterKeyspace({ keyspace: name, ifExists, properties }: AlterKeyspace, context: PlanContext): Apply {
  return (keyspace, warn) => {
    checkKnown(properties, PROPERTIES);
    if (!keyspace && ifExists) return undefined;
    const before = existing(keyspace, name);
    const setting = properties.get('replication');
    const durableWrites = durability(properties, before.durableWrites);
    const replication = setting === undefined ? before.replication : replicationOf(setting, name, before, context);
    shortages(replication, name, context).forEach(warn);
    const same = durableWrites === before.durableWrites && isDeepStrictEqual(replication, before.replication);
    return same ? before : { ...before, replication, durableWrites };
  };
}

export function dropKeyspace({ keyspace: name, ifExists }: DropKeyspace): Apply {
  return (keyspace) => {
    if (!ifExists) existing(keyspace, name);
    return undefined;
  };
}

function durability(properties: Settings, otherwise: boolean): boolean {
  const setting = properties.get('durable_writes');
  return setting === undefined ? otherwise : readBoolean(setting, 'durable_writes');
}

function replicationOf(
  setting: Setting,
  name: string,
  before: Keyspace | undefined,
  context: PlanContext,
): Replication {
  return parseReplication(readMap(setting, 'replication'), {
    keyspace: name,
    datacenters: [...new Set(context.coordinator.members.map(({ datacenter }) => datacenter))],
    lenient: context.coordinator.isLenient,
    previous: before?.replication,
  });
}

/** Warnings for the factors that the nodes cannot meet. */
function shortages(replication: Replication, keyspace: string, { coordinator }: PlanContext): string[] {
  if (coordinator.isLenient) return [];
  const perDatacenter = replication.strategy === 'NetworkTopologyStrategy';
  return [...factorsOf(replication)].flatMap(([name, factor]) => {
    const nodes = coordinator.members.filter(({ datacenter }) => !perDatacenter || datacenter === name).length;
    if (factor <= nodes) return [];
    const place = perDatacenter ? ` for datacenter ${name}` : '';
    return `Your replication factor ${factor} for keyspace ${keyspace} is higher than the number of nodes ${nodes}${place}`;
  });
}
