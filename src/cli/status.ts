/** Lays out `nodetool status` as Cassandra does, since scripts parse it. */
import type { ClusterStatus, NodeStatus } from '../admin/api.ts';

const HEADINGS = ['--', 'Address', 'Load', 'Tokens', 'Owns (effective)', 'Host ID', 'Rack'];
const SIZE_UNITS = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];

export function formatStatus({ nodes }: ClusterStatus): string {
  const datacenters = [...new Set(nodes.map((node) => node.datacenter))].toSorted();
  return datacenters
    .flatMap((datacenter) => {
      const title = `Datacenter: ${datacenter}`;
      const rows = nodes.filter((node) => node.datacenter === datacenter).map(cellsOf);
      const legend = ['Status=Up/Down', '|/ State=Normal/Leaving/Joining/Moving'];
      return [title, '='.repeat(title.length), ...legend, ...align([HEADINGS, ...rows]), ''];
    })
    .join('\n');
}

function cellsOf({ up, state, address, loadBytes, tokenCount, owns, hostId, rack }: NodeStatus): string[] {
  const condition = (up ? 'U' : 'D') + state[0].toUpperCase();
  return [condition, address, formatSize(loadBytes), String(tokenCount), `${(100 * owns).toFixed(1)}%`, hostId, rack];
}

function formatSize(bytes: number): string {
  const power = Math.max(
    SIZE_UNITS.findLastIndex((_, index) => bytes >= 1024 ** index),
    0,
  );
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${SIZE_UNITS[power]}`;
}

function align(rows: readonly string[][]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column])).join('  '));
}
