/** Each table's memtables and files on this node, as live against dead data. */
import { useState } from 'preact/hooks';
import type { SourceSummary, TableFiles } from '../admin/api.ts';
import { call } from './admin.ts';
import { Card } from './card.tsx';
import { bytes, count, percent, plural } from './format.ts';
import { usePolled } from './polling.ts';

const EVERY_MS = 5000;
const MAX_SHOWN = 100;

function summed({ keyspace, table, sources }: TableFiles) {
  const sum = (field: Exclude<keyof SourceSummary, 'name'>) => sources.reduce((total, each) => total + each[field], 0);
  return {
    name: `${keyspace}.${table}`,
    sources: sources.filter((source) => entriesOf(source) > 0),
    sizeBytes: sum('sizeBytes'),
    liveEntries: sum('liveEntries'),
    deadEntries: sum('deadEntries'),
  };
}

function entriesOf({ liveEntries, deadEntries }: SourceSummary): number {
  return liveEntries + deadEntries;
}

export function Tables() {
  const { value, error } = usePolled(() => call('tablefiles', {}), EVERY_MS);
  const [filter, setFilter] = useState('');
  const tables = (value ?? [])
    .map(summed)
    .filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()))
    .toSorted((a, b) => b.deadEntries - a.deadEntries || b.liveEntries - a.liveEntries);
  const search = (
    <input
      type="search"
      placeholder="Filter"
      aria-label="Filter tables"
      onInput={({ currentTarget }) => setFilter(currentTarget.value)}
    />
  );
  return (
    <Card title="Tables" note="This node’s files" tools={search} error={error}>
      <div class="tables">
        {tables.slice(0, MAX_SHOWN).map((table) => (
          <Table key={table.name} {...table} />
        ))}
        {tables.length > MAX_SHOWN && <p class="empty">{`Filter to see the other ${tables.length - MAX_SHOWN}.`}</p>}
        {value && tables.length === 0 && <p class="empty">{filter ? 'No table matches.' : 'There is no table yet.'}</p>}
      </div>
      <p class="keys">
        <span class="key live">Live</span>
        <span class="key dead">Dead: deleted, expired or overwritten</span>
      </p>
    </Card>
  );
}

function Table(table: ReturnType<typeof summed>) {
  const { name, sources, sizeBytes, deadEntries } = table;
  const entries = entriesOf(table);
  return (
    <details>
      <summary>
        <span class="name">{name}</span>
        <span class="note">{`${count(entries)} entries · ${bytes(sizeBytes)}`}</span>
        <b>{entries === 0 ? 'empty' : `${percent(deadEntries / entries)} dead`}</b>
        <span class="files" role="img" aria-label={plural(sources.length, 'file')}>
          {sources.map((source) => (
            <span title={source.name} style={{ flexGrow: entriesOf(source) }}>
              <i class="live" style={{ flexGrow: source.liveEntries }} />
              <i class="dead" style={{ flexGrow: source.deadEntries }} />
            </span>
          ))}
        </span>
      </summary>
      <table>
        <thead>
          <tr>
            <th>File</th>
            <th class="number">Size</th>
            <th class="number">Live</th>
            <th class="number">Dead</th>
          </tr>
        </thead>
        <tbody>
          {sources.map((source) => (
            <tr>
              <td>{source.name}</td>
              <td class="number">{bytes(source.sizeBytes)}</td>
              <td class="number">{source.liveEntries.toLocaleString('en')}</td>
              <td class="number">{source.deadEntries.toLocaleString('en')}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}
