/** Sorts API versions as Kubernetes does: stable before beta before alpha, each with the highest numbers first, and then the rest by name. */
export function compareVersionNames(a: string, b: string): number {
  const rank = (version: string): number[] => {
    const [matched, major, stage, minor] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
    return matched ? [stage === 'alpha' ? 1 : stage === 'beta' ? 2 : 3, Number(major), Number(minor ?? 0)] : [0, 0, 0];
  };
  const [left, right] = [rank(a), rank(b)];
  return right.map((part, index) => part - (left[index] ?? 0)).find(Boolean) ?? (a === b ? 0 : a < b ? -1 : 1);
}
