// Times one variant of a cell. See job in perfnb's package interpreted, and the protocol in lockstep.
'use strict';
const fs = require('node:fs');
const path = require('node:path');
const util = require('node:util');
const vm = require('node:vm');
const {createRequire} = require('node:module');

const [ALIGN, LOST, FINISH] = [1n, 2n, 3n];
// A batch of calls takes about so many nanoseconds, and only then is the clock read.
const BATCH = 200_000;

const {PERFNB_SEAT: seat, PERFNB_STAGES: stages, PERFNB_STAGE_NS: length, PERFNB_WARMUP_NS: warmup} = process.env;
delete process.env.PERFNB_SEAT;
const pipes = seat && [fs.openSync(path.join(seat, 'ask'), 'w'), fs.openSync(path.join(seat, 'answer'), 'r')];

/** @type {(kind: bigint, a?: bigint, b?: bigint) => bigint} */
function request(kind, a = 0n, b = 0n) {
  if (!pipes) return 0n;
  const reply = new BigInt64Array(1);
  fs.writeSync(pipes[0], BigInt64Array.of(kind, a, b));
  fs.readSync(pipes[1], reply);
  return reply[0];
}

/** @typedef {{Text: string, Line: number}} Section */

/**
 * Runs the setup, and returns the variant as a function that sees its names. Each keeps its place in the cell.
 * @type {(job: {Setup: Section, Variant: Section, Params: object}) => Promise<() => unknown>}
 */
function load({Setup, Variant, Params}) {
  const at = (section, source) => source + '\n'.repeat(Math.max(0, section.Line - source.split('\n').length)) + section.Text;
  const compile = kind => new vm.Script(
    at(Variant, at(Setup, `(async (require, ${Object.keys(Params)}) => {'use strict'; {`) + `;return ${kind} () => {`) + '\n}}})', {filename: 'cell'});
  let script;
  try {
    script = compile('');
  } catch { // It may use await.
    script = compile('async');
  }
  return script.runInThisContext()(createRequire(path.resolve('cell.js')), ...Object.values(Params));
}

// What a variant returns is kept, so that it cannot be optimised away.
const sink = {kept: undefined};

/** @type {Record<string, (variant: () => unknown, count: number) => unknown>} */
const batches = {
  plain(variant, count) {
    for (let i = 0; i < count; i++) sink.kept = variant();
  },
  async awaited(variant, count) {
    for (let i = 0; i < count; i++) sink.kept = await variant();
  },
};

/** @type {(variant: () => unknown) => Promise<number[]>} */
async function measure(variant) {
  const first = variant(), batch = typeof first?.then === 'function' ? batches.awaited : batches.plain;
  await first;
  let size = 1;
  const runFor = async nanoseconds => {
    const began = process.hrtime.bigint();
    let calls = 0, now;
    do {
      const pending = batch(variant, size);
      if (pending) await pending;
      calls += size;
    } while ((now = process.hrtime.bigint()) - began < nanoseconds);
    return {began, now, calls};
  };
  // The compiler changes the speed, so the size follows it.
  const steps = 10;
  for (let i = 0; i < steps; i++) {
    const {began, now, calls} = await runFor(warmup / steps);
    size = Math.ceil(calls * BATCH / Number(now - began));
  }
  const times = [];
  for (let i = 0; i < stages; i++) {
    request(ALIGN, BigInt(process.pid));
    const {began, now, calls} = await runFor(Number(length));
    times.push(Number(now - began - request(LOST, began, now)) / calls);
  }
  request(FINISH);
  return times;
}

async function main() {
  const [job, answer, wantsResult] = process.argv.slice(2);
  const variant = await load(JSON.parse(fs.readFileSync(job, 'utf8')));
  const whole = {depth: null, maxArrayLength: null, maxStringLength: null, sorted: true, breakLength: Infinity};
  fs.writeFileSync(answer, wantsResult ? util.inspect(await variant(), whole) : JSON.stringify(await measure(variant)));
}

// A timer or a server of the setup's must not keep the process alive.
main().then(() => process.exit(0), error => {
  console.error(String(error?.stack ?? error).split('\n').filter(line => !/^ +at /.test(line) || !/snippet\.cjs|node:/.test(line)).join('\n'));
  process.exit(1);
});
