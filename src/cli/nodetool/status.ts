/** Lays out what nodetool shows of a cluster as Cassandra does, since scripts parse it. */
import type { ClusterDescription, ClusterStatus, NodeStatus } from '../../admin/api.ts';
import { align, formatSize } from '../output.ts';

const STATES = { normal: 'Normal', joining: 'Joining', leaving: 'Leaving', removing: 'Leaving' };
const NO_OWNERSHIP =
  "Note: Non-system keyspaces don't have the same replication settings, effective ownership information is meaningless";

export function formatStatus(status: ClusterStatus): string {
  const { nodes } = status;
  const isEffective = nodes[0].owns !== undefined;
  const headings = ['--', 'Address', 'Load', 'Tokens', isEffective ? 'Owns (effective)' : 'Owns', 'Host ID', 'Rack'];
  const cellsOf = ({ up, state, address, loadBytes, tokens, owns, hostId, rack }: NodeStatus): string[] => {
    const condition = (up ? 'U' : 'D') + STATES[state][0];
    return [condition, address, formatSize(loadBytes), String(tokens.length), formatShare(owns, 1), hostId, rack];
  };
  const tables = byDatacenter(nodes).flatMap(([datacenter, members]) => {
    const title = `Datacenter: ${datacenter}`;
    const legend = ['Status=Up/Down', '|/ State=Normal/Leaving/Joining/Moving'];
    return [title, '='.repeat(title.length), ...legend, ...align([headings, ...members.map(cellsOf)]), ''];
  });
  return [...tables, ...(isEffective ? [] : [NO_OWNERSHIP]), ...(nodes.length > 1 ? purging(status) : [])].join('\n');
}

export function formatRing({ nodes }: ClusterStatus): string {
  const tables = byDatacenter(nodes).flatMap(([datacenter, members]) => {
    const rows = members
      .flatMap((node) => node.tokens.map((token) => ({ token, node })))
      .toSorted((a, b) => (BigInt(a.token) < BigInt(b.token) ? -1 : 1))
      .map(({ token, node: { address, rack, up, state, loadBytes, owns } }) => {
        return [address, rack, up ? 'Up' : 'Down', STATES[state], formatSize(loadBytes), formatShare(owns, 2), token];
      });
    const headings = ['Address', 'Rack', 'Status', 'State', 'Load', 'Owns', 'Token'];
    const wrapped = rows.at(-1)!.map((cell, column) => (column === headings.length - 1 ? cell : ''));
    return ['', `Datacenter: ${datacenter}`, '==========', ...align([headings, wrapped, ...rows])];
  });
  return [...tables, '', ...(nodes[0].owns === undefined ? [NO_OWNERSHIP] : [])].join('\n');
}

export function formatDescription({ name, release, schemaVersion, nodes, keyspaces }: ClusterDescription): string {
  const [up, down] = [true, false].map((wanted) => nodes.filter((node) => node.up === wanted));
  const list = (some: NodeStatus[]): string => `[${some.map(({ address }) => address).join(', ')}]`;
  const countIn = (state: string): number => nodes.filter((node) => STATES[node.state] === state).length;
  return [
    'Cluster Information:',
    `\tName: ${name}`,
    '\tPartitioner: org.apache.cassandra.dht.Murmur3Partitioner',
    '\tSchema versions:',
    `\t\t${schemaVersion}: ${list(up)}\n`,
    ...(down.length > 0 ? [`\t\tUNREACHABLE: ${list(down)}\n`] : []),
    'Stats for all nodes:',
    `\tLive: ${up.length}`,
    ...['Joining', 'Moving', 'Leaving'].map((state) => `\t${state}: ${countIn(state)}`),
    `\tUnreachable: ${down.length}\n`,
    'Data Centers: ',
    ...byDatacenter(nodes).map(
      ([datacenter, members]) =>
        `\t${datacenter} #Nodes: ${members.length} #Down: ${members.filter((node) => !node.up).length}`,
    ),
    '\nDatabase versions:',
    `\t${release}: ${list(up)}\n`,
    'Keyspaces:',
    ...keyspaces.map(([keyspace, { class: strategy, ...factors }]) => {
      const options = Object.entries(factors).map((entry) => entry.join('='));
      return `\t${keyspace} -> Replication class: ${strategy.split('.').at(-1)} {${options.join(', ')}}`;
    }),
  ].join('\n');
}

export function formatRemoval({ nodes, heldBackBy }: ClusterStatus): string {
  const isRemoving = nodes.some(({ state }) => state === 'removing');
  return `RemovalStatus: ${isRemoving ? heldBackBy.join('. ') : 'No token removals in process'}.`;
}

function purging({ settledMs, heldBackBy }: ClusterStatus): string[] {
  return [
    settledMs === 0
      ? 'No deletion is settled yet, so none can be purged.'
      : `Deletions before ${new Date(settledMs).toISOString()} are settled, and can be purged after their grace.`,
    heldBackBy.length === 0 ? 'Nothing holds the next repair back.' : 'Later ones are held back:',
    ...heldBackBy.map((obstacle) => `  ${obstacle}`),
  ];
}

function byDatacenter(nodes: readonly NodeStatus[]): [string, NodeStatus[]][] {
  const names = [...new Set(nodes.map((node) => node.datacenter))].toSorted();
  return names.map((name) => [name, nodes.filter((node) => node.datacenter === name)]);
}

function formatShare(owns: number | undefined, digits: number): string {
  return owns === undefined ? '?' : `${(100 * owns).toFixed(digits)}%`;
}
