/** Lines over time, with a legend that gives the latest values, or those under the pointer. */
import { useEffect, useRef, useState } from 'preact/hooks';
import UPlot from 'uplot';
import type { Theme } from './theme.ts';

const HEIGHT = 150;

export interface Line {
  readonly label: string;
  /** The name of a colour in the style sheet. */
  readonly colour: 'reads' | 'writes';
  readonly dashed?: boolean;
  /** One for each time. Null leaves a gap. */
  readonly values: (number | null)[];
}

interface PlotProps {
  readonly seconds: number[];
  readonly lines: readonly Line[];
  readonly format: (value: number) => string;
  /** The least time that the axis spans. */
  readonly spanSeconds: number;
  /** For values that differ tenfold and more. They must be at least 1. */
  readonly logarithmic?: boolean;
  readonly theme: Theme;
}

export function Plot(props: PlotProps) {
  const { seconds, lines, format, theme } = props;
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | null>(null);
  const [pointedAt, setPointedAt] = useState<number | null | undefined>(null);

  useEffect(() => {
    const element = frame.current!;
    const drawn = (plot.current = new UPlot(optionsOf(props, element, setPointedAt), [], element));
    const observer = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      drawn.destroy();
    };
  }, [theme]);
  useEffect(() => plot.current!.setData([seconds, ...lines.map(({ values }) => values)]), [seconds.at(-1), theme]);

  return (
    <>
      <dl class="legend">
        {lines.map(({ label, colour, dashed, values }) => {
          const value = values.at(pointedAt ?? -1) ?? null;
          return (
            <div key={label}>
              <dt class={`${colour} ${dashed ? 'dashed' : ''}`}>{label}</dt>
              <dd>{value === null ? '–' : format(value)}</dd>
            </div>
          );
        })}
      </dl>
      <div class="plot" ref={frame} />
    </>
  );
}

function optionsOf(
  { lines, format, spanSeconds, logarithmic }: PlotProps,
  element: HTMLElement,
  onPoint: (index: number | null | undefined) => void,
): UPlot.Options {
  const style = getComputedStyle(element);
  const paint = (name: string) => style.getPropertyValue(`--${name}`);
  const axis = { stroke: paint('muted'), font: `11px ${style.fontFamily}`, gap: 7, ticks: { show: false } };
  const timeOf = (second: number) => new Date(second * 1000).toLocaleTimeString('en-GB');
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx)] },
    scales: {
      x: { range: (_, first, last) => (last ? [Math.min(first, last - spanSeconds), last] : [null, null]) },
      y: logarithmic ? { distr: 3, range: wholeDecades } : { range: (_, __, most) => [0, Math.max(most * 1.1, 4)] },
    },
    axes: [
      { ...axis, size: 24, space: 90, grid: { show: false }, values: (_, ticks) => ticks.map(timeOf) },
      {
        ...axis,
        ...(logarithmic && { splits: decades, filter: (_, ticks) => ticks }),
        size: 54,
        grid: { stroke: paint('line'), width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      {},
      ...lines.map(({ colour, dashed }) => ({
        stroke: paint(colour),
        fill: logarithmic ? undefined : `${paint(colour)}18`,
        width: dashed ? 1.25 : 2,
        dash: dashed ? [4, 3] : [],
        // A value between two gaps makes no line.
        points: { show: false, size: 4, fill: paint(colour), filter: isolated },
      })),
    ],
  };
}

/** With no values yet, the bounds are null. */
function wholeDecades(_: UPlot, least: number | null, most: number | null): UPlot.Range.MinMax {
  return [10 ** Math.floor(Math.log10(least ?? 10)), 10 ** (Math.floor(Math.log10(most ?? 100)) + 1)];
}

function decades(_: UPlot, __: number, least: number, most: number): number[] {
  return Array.from({ length: Math.round(Math.log10(most / least)) + 1 }, (___, power) => least * 10 ** power);
}

function isolated({ data }: UPlot, series: number): number[] {
  const has = (index: number) => typeof data[series][index] === 'number';
  return [...data[0].keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}
