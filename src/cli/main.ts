#!/usr/bin/env node
import { runAndExit } from './command-line.ts';
import { main } from './program.ts';

await runAndExit(main);
