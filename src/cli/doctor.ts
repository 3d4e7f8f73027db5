/** `cenotaph doctor`: asks a node for the cluster's report, and prints it. */
import type { Command } from 'commander';
import type { doctorCommands } from '../admin/doctor-commands.ts';
import type { CommandsOf } from '../admin/module.ts';
import { formatReport } from '../diagnostics/doctor/report-text.ts';
import { SetupError } from '../server/settings.ts';
import { adminClient } from './admin-client.ts';

/** Any error exits with 1. */
const FOUND = 2;

export function addDoctor(program: Command): void {
  const doctor = program
    .command('doctor')
    .description("report the cluster's dead data, the statements that wrote it, and what to change")
    .argument('[keyspace[.table]]', 'what to examine, if not everything')
    .option('--check', `exit with ${FOUND} if there is a finding`)
    .option('--json', 'print the report as JSON');
  const ask = adminClient<CommandsOf<typeof doctorCommands>>(doctor);
  doctor.action(async (scope: string | undefined, flags: { check?: true; json?: true }) => {
    const [keyspace, table, ...excess] = scope?.split('.') ?? [];
    if (excess.length > 0) throw new SetupError(`Expected a keyspace or keyspace.table, not ${scope}`);
    const report = await ask('doctor', { keyspace, table });
    console.log(flags.json ? JSON.stringify(report, null, 2) : formatReport(report));
    if (!flags.check) return;
    if (report.findings.length > 0) process.exitCode = FOUND;
    else if (report.unreachable.length > 0) throw new SetupError('Not every node was examined, so the check fails');
  });
}
