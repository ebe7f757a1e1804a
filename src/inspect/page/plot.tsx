import { useLayoutEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import type { Sample } from '../../manager/debug/reports.ts';

import { timeOfDay } from '../wording.ts';
import { useWindowWidth } from './window-width.ts';

type Line = readonly [field: keyof Sample, label: string, colour: string];

const HEIGHT = 130;

/** Read at each drawing, so that it follows the theme. */
function colour(name: string): () => string {
  return () => getComputedStyle(document.body).getPropertyValue(name);
}

function create(holder: HTMLElement, lines: readonly Line[]): UPlot {
  const axis = { stroke: colour('--dim'), grid: { stroke: colour('--line'), width: 1 }, ticks: { show: false } };
  const options: UPlot.Options = {
    width: holder.clientWidth,
    height: HEIGHT,
    padding: [8, 32, 0, 0],
    cursor: { show: false },
    legend: { live: false },
    scales: { y: { range: (_, __, most) => [0, Math.max(1, most * 1.1)] } },
    axes: [
      { ...axis, size: 24, space: 90, values: (_, times) => times.map((seconds) => timeOfDay(seconds * 1000)) },
      { ...axis, size: 46 },
    ],
    series: [
      {},
      ...lines.map(([, label, name]) => ({ label, stroke: colour(name), width: 2, points: { show: true, size: 3 } })),
    ],
  };
  return new UPlot(options, [[], ...lines.map(() => [])], holder);
}

export function Plot({ title, samples, lines }: { title: string; samples: readonly Sample[]; lines: readonly Line[] }) {
  useWindowWidth();
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);
  useLayoutEffect(() => () => plot.current?.destroy(), []);
  useLayoutEffect(() => {
    if (!holder.current) return;
    plot.current ??= create(holder.current, lines);
    plot.current.setSize({ width: holder.current.clientWidth, height: HEIGHT });
    plot.current.setData([
      samples.map(({ at }) => at / 1000),
      ...lines.map(([field]) => samples.map((it) => it[field])),
    ]);
  });
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <div ref={holder} />
    </figure>
  );
}
