import { graphlib, layout } from '@dagrejs/dagre';
import { useMemo } from 'preact/hooks';
import type { Box, Drawing } from '../drawing.ts';
import { Outline } from './outline.tsx';
import { linkToObject } from './route.ts';
import { useWindowWidth } from './window-width.ts';

interface Point {
  readonly x: number;
  readonly y: number;
}
type Placed = Point & { readonly width: number; readonly height: number };

/** The font has one width, so text need not be measured. */
const CHARACTER = 7.3;
const MAX_CHARACTERS = 52;
/** Below this, the text is too small to read. A wide window then scrolls the graph, and a narrow one gets a list. */
const MIN_SCALE = 0.8;
const NARROW = 800;
const MARGINS = 50;

function cut(text: string): string {
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text;
}

function widthOf(label: string): number {
  return cut(label).length * CHARACTER;
}

/** The first clause of a note, on two lines at most. */
function noteLines({ note = '' }: Box): string[] {
  const [, first = '', second = ''] = /^(.{1,32}(?=\s|$)|\S*)\s?(.*)/s.exec(note.split('; ')[0] ?? '') ?? [];
  return [first, second].filter(Boolean);
}

function linesOf(box: Box): string[] {
  const { title, object } = box;
  const name = object ? title.split(/(?<=^\S+) /) : title.split(/ (?=on )|, (?=by )/);
  return [...name, ...noteLines(box)].map(cut);
}

function place({ boxes, arrows }: Drawing) {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: 'LR', nodesep: 12, edgesep: 16, ranksep: 40, marginx: 12, marginy: 12 });
  for (const [index, box] of boxes.entries()) {
    const lines = linesOf(box);
    const width = Math.max(...lines.map(({ length }) => length)) * CHARACTER + 20;
    graph.setNode(String(index), { width, height: lines.length * 16 + 12 });
  }
  const idOf = (title: string): string => String(boxes.findIndex((box) => box.title === title));
  const edges = arrows.map(({ from, to }, index) => ({ v: idOf(from), w: idOf(to), name: String(index) }));
  // The last to be added is drawn at the top.
  for (const [index, edge] of [...edges.entries()].reverse())
    graph.setEdge(edge, { width: widthOf(arrows[index]?.text ?? ''), height: 16, labelpos: 'c' });
  layout(graph);
  return {
    size: graph.graph() as Pick<Placed, 'width' | 'height'>,
    boxes: boxes.map((box, index) => ({ ...box, ...(graph.node(String(index)) as Placed) })),
    arrows: edges.map((edge, index) => ({ ...arrows[index], ...(graph.edge(edge) as Point & { points: Point[] }) })),
  };
}

function Node({ box, rest }: { box: Box & Placed; rest: string | undefined }) {
  const { x, y, width, height, title, note, tone = '', object, isRest } = box;
  const lines = linesOf(box);
  const shape = (
    <g class={`node ${tone}`} transform={`translate(${x - width / 2} ${y - height / 2})`}>
      <title>{note ? `${title}: ${note}` : title}</title>
      <rect width={width} height={height} rx={6} />
      {lines.map((line, index) => (
        <text
          key={index}
          x={10}
          y={18 + 16 * index}
          class={index >= lines.length - noteLines(box).length ? 'note' : undefined}
        >
          {line}
        </text>
      ))}
    </g>
  );
  const href = object ? linkToObject(object) : isRest && rest;
  return href ? <a href={href}>{shape}</a> : shape;
}

/** `rest` leads to the objects that are not drawn. */
export function Graph({ drawing, label, rest }: { drawing: Drawing; label: string; rest?: string | undefined }) {
  const { size, boxes, arrows } = useMemo(() => place(drawing), [JSON.stringify(drawing)]);
  const room = useWindowWidth() - MARGINS;
  if (room < MIN_SCALE * size.width && room < NARROW) return <Outline drawing={drawing} label={label} rest={rest} />;
  return (
    <div class="scroll graph" tabIndex={0} role="group" aria-label={label}>
      <svg
        viewBox={`0 0 ${size.width} ${size.height}`}
        style={{ maxWidth: `${size.width}px`, minWidth: `${MIN_SCALE * size.width}px` }}
      >
        <marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {arrows.map(({ points, x, y, text = '', tone = '' }, index) => (
          <g key={index} class={`arrow ${tone}`}>
            <polyline points={points.map((point) => `${point.x},${point.y}`).join(' ')} marker-end="url(#head)" />
            <rect x={x - widthOf(text) / 2} y={y - 8} width={widthOf(text)} height={16} />
            <text x={x} y={y + 4}>
              {cut(text)}
            </text>
          </g>
        ))}
        {boxes.map((box) => (
          <Node key={box.title} box={box} rest={rest} />
        ))}
      </svg>
    </div>
  );
}
