import { describe, expect, it } from 'vitest';
import { versionSkewProblem } from './validation.ts';

describe('etcd may go', () => {
  it.for([
    ['to any version before it has run', [], '3.4.0'],
    ['to an earlier patch', ['3.6.5'], '3.6.1'],
    ['to the next minor version', ['3.4.9', '3.4.16'], '3.5.0'],
    ['from 3.5.26 to 3.6', ['3.5.26'], '3.6.0'],
    ['back while one member is still there', ['3.10.0', '3.9.1', '3.10.0'], '3.9.1'],
  ])('%s', ([, running, target]) => expect(versionSkewProblem(running, target)).toBeUndefined());

  it.for([
    ['on while one member is behind', ['3.7.0', '3.6.5', '3.7.0'], '3.8.0'],
    ['back once all have moved', ['3.7.0', '3.7.0'], '3.6.5'],
    ['to 3.6 while one member is before 3.5.26', ['3.5.26', '3.5.9'], '3.6.5'],
    ['to another major version', ['3.6.5'], '4.6.5'],
  ])('not %s', ([, running, target]) =>
    expect(versionSkewProblem(running, target)).toMatchObject({ reason: 'VersionSkew' }),
  );
});
