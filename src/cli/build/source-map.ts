// Node holds a source map in memory from the first stack trace on. One for the runtime and all packages takes about
// 50 MiB of heap, so only the user's own modules are mapped. Other frames name their line in the built file.
import type { Plugin, SourceMap } from 'rolldown';

export function mapOnly(isMapped: (id: string) => boolean): Plugin {
  return {
    name: 'map-only',
    transform: (code, id) => (isMapped(id) ? null : { code, map: { mappings: '' } }),
  };
}

/** Node gives a line without mappings the last position before it. A segment with no source, `A`, ends that. */
export function withUnmappedLinesMarked(map: SourceMap): object {
  const { version, file, sources, names } = map;
  const lines = [...map.mappings.split(';'), '', ''];
  const mappings = lines.map((line, index) => (line === '' && lines[index - 1] ? 'A' : line)).join(';');
  return { version, file, sources, names, mappings };
}
