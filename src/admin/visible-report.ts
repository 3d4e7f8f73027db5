/** The doctor tells a role only of the tables that it may read, and shows it no key that is masked. */
import type { DoctorReport } from '../diagnostics/doctor/report.ts';
import type { User } from '../query/access/gate.ts';
import type { Schema } from '../schema/schema.ts';
import { mayQuote } from './selection.ts';

type About = { readonly keyspace: string; readonly table: string };

export function visibleReport(report: DoctorReport, user: User | undefined, schema: Schema): DoctorReport {
  if (!user) return report;
  const tableOf = ({ keyspace, table }: About) => schema.keyspaces.get(keyspace)?.tables.get(table);
  const mayRead = (about: About): boolean => {
    const table = tableOf(about);
    return table !== undefined && mayQuote(user, table);
  };
  return { ...report, findings: report.findings.filter(mayRead), tables: report.tables.filter(mayRead) };
}
