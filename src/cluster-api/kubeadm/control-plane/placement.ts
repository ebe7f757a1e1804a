// Where a Machine is added, and which is taken away.

import { ANNOTATION } from '../../api/names.ts';
import { type Board, isHealthy, isLeaving, isOutdated, ranked, type Seat } from './board.ts';

function countIn(seats: readonly Seat[], domain: string | undefined): number {
  return seats.filter(({ failureDomain }) => failureDomain === domain).length;
}

/** The failure domain with the fewest up-to-date Machines, and then with the fewest of all. */
export function domainForNew(seats: readonly Seat[], domains: readonly string[]): string | undefined {
  const staying = seats.filter((seat) => !isOutdated(seat) && !isLeaving(seat));
  const all = domains.map((name) => ({ name }));
  return ranked(all, ({ name }) => [countIn(staying, name), countIn(seats, name)])[0]?.name;
}

/** The Machine that is missed least. */
export function seatToRemove(board: Pick<Board, 'seats' | 'etcd'>, domains: readonly string[]): Seat | undefined {
  const { seats } = board;
  const isOffered = ({ annotations }: Seat): boolean => ANNOTATION.deleteMachine in annotations;
  const outdated = seats.filter(isOutdated);
  const candidates =
    [
      outdated.filter(isOffered),
      seats.filter(isOffered),
      outdated.filter((seat) => !isHealthy(seat, board)),
      outdated,
    ].find(({ length }) => length > 0) ?? seats;
  return ranked(candidates, ({ failureDomain, created }) =>
    failureDomain !== undefined && domains.includes(failureDomain)
      ? [1, -countIn(candidates, failureDomain), -countIn(seats, failureDomain), created]
      : [0, 0, 0, created],
  )[0];
}
