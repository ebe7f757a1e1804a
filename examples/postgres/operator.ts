import { defineOperator, type Environment } from 'evenkeel';
import { backups } from './backups.ts';
import { storageWebhook } from './database.ts';
import { servers } from './servers.ts';

export default (environment: Environment) =>
  defineOperator({ name: 'postgres', controllers: [servers, backups(environment)], webhooks: [storageWebhook] });
