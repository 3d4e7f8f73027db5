/** Which restrictions a table's indexes can meet, and the probes that meet them. */
import { InvalidRequestError } from '../../base/errors.ts';
import type { Filter } from '../../rows/filter.ts';
import { PAST, type Probe } from '../../rows/lookup.ts';
import { Terms } from '../../rows/terms.ts';
import type { Column, Table } from '../../schema/table.ts';
import type { Restriction } from './restriction.ts';

const MAX_LEGACY_VALUE_BYTES = 0xffff;

export class IndexUse {
  private readonly all: readonly Terms[];

  constructor(table: Table, usable: boolean) {
    this.all = usable ? table.indexes.map((index) => new Terms(table, index)) : [];
  }

  on(column: Column): Terms[] {
    return this.all.filter((terms) => terms.column === column);
  }

  supports(restriction: Restriction): boolean {
    return this.all.some((terms) => restriction.columns.includes(terms.column) && meets(terms, restriction));
  }

  /** Whether nothing is left to filter. Storage-attached indexes work together, and each of the others alone. */
  covers(restrictions: readonly Restriction[]): boolean {
    const attached = this.all.filter(({ index }) => index.kind === 'sai');
    const groups = [attached, ...this.all.filter(({ index }) => index.kind === 'legacy').map((terms) => [terms])];
    return groups.some((group) =>
      restrictions.every((restriction) => {
        const isSeveral = restriction.kind === 'contains' && restriction.filters.length > 1;
        const isMet = (column: Column): boolean =>
          group.some((terms) => terms.column === column && meets(terms, restriction));
        return restriction.columns.every(isMet) && (group === attached || !isSeveral);
      }),
    );
  }

  /** The filter, comparing texts as an index of its column does. */
  analysed(filter: Filter): Filter {
    const fold = this.termsFor(filter).find((terms) => terms.fold)?.fold;
    return fold && filter.kind !== 'clustering' ? { ...filter, fold } : filter;
  }

  /** Terms come before ranges. Later filters come first: those of key columns lead, and tell rows apart the least. */
  probes(filters: readonly Filter[]): Probe[] {
    const probes: Probe[] = [];
    const ranges = new Map<string, Probe & { kind: 'range' }>();
    for (const filter of filters) {
      const candidates = this.termsFor(filter);
      const terms = candidates.find(({ fold }) => fold) ?? candidates.at(0);
      if (terms === undefined || filter.kind === 'clustering' || filter.kind === 'in') continue;
      const value = filter.kind === 'contains' ? (filter.value ?? filter.key!) : filter.value;
      if (terms.index.kind === 'legacy' && value.length > MAX_LEGACY_VALUE_BYTES) {
        throw new InvalidRequestError('Index expression values may not be larger than 64K');
      }
      const { id: index } = terms.index;
      const term = terms.of(value, filter.kind === 'contains' ? filter.key : undefined);
      if (filter.kind === 'contains' || filter.operator === '=') {
        probes.unshift({ index, kind: 'term', term });
      } else {
        const bound = filter.operator === '>' || filter.operator === '<=' ? term + PAST : term;
        const range = ranges.get(index) ?? { index, kind: 'range', from: '', to: PAST };
        ranges.set(index, { ...range, [filter.operator.startsWith('>') ? 'from' : 'to']: bound });
      }
    }
    return [...probes, ...ranges.values()];
  }

  private termsFor(filter: Filter): Terms[] {
    if (filter.kind === 'clustering' || filter.kind === 'in') return [];
    return this.on(filter.column).filter((terms) => {
      if (filter.kind === 'compare') return filter.operator === '=' ? isOfWholeValue(terms) : terms.ranged;
      return terms.index.target === (filter.key ? (filter.value ? 'entries' : 'keys') : 'values');
    });
  }
}

function meets(terms: Terms, restriction: Restriction): boolean {
  if (restriction.kind === 'contains') return restriction.targets.includes(terms.index.target);
  return restriction.kind === 'equal' ? isOfWholeValue(terms) : restriction.kind === 'range' && terms.ranged;
}

function isOfWholeValue({ index, isVector }: Terms): boolean {
  return !isVector && (index.target === 'simple' || index.target === 'full');
}
