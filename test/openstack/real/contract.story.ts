import { describe } from 'vitest';
import { systemClock } from '../../../src/client/node/system-clock.ts';
import { cloudContract } from '../contract/index.ts';
import { lacksOpenStack, logIn, realProject, until } from './project.ts';

describe.skipIf(lacksOpenStack())('The real services', () => {
  cloudContract(async () => {
    const { identity, auth, userId, admin, setQuota } = await realProject();
    return {
      identity,
      clock: systemClock,
      fetch,
      until,
      setQuota,
      revoke: (token) => admin('DELETE', 'identity', '/auth/tokens', undefined, { 'x-subject-token': token }),
      async applicationCredential() {
        const member = await logIn(auth);
        const body = { application_credential: { name: 'test' } };
        return (await member('POST', 'identity', `/users/${userId}/application_credentials`, body))
          .application_credential;
      },
    };
  });
});
