// The same with no load balancer. The endpoint is then a floating IP that is made with no port to find it by.

import { defineScenario } from 'evenkeel/testing';
import { optionsWith } from './scenario.ts';

export const options = optionsWith({});

export default defineScenario(options);
