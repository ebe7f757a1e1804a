import { beforeEach } from 'vitest';

beforeEach(({ task, skip }) => {
  if (task.tags?.includes('real-only')) skip('only a real kube-apiserver has what this needs');
});
