// Runs each test that has passed again, once for each mutant that it reaches.
"use strict";

// Taken now, since a test may replace the clock or the file system's functions.
const { openSync, readFileSync, writeSync } = require("node:fs");
const { clearTimeout, setTimeout } = require("node:timers");
const { Script, createContext } = require("node:vm");
const uptime = process.uptime.bind(process);

// A trial hangs once it has taken this many times its test's own time, and so much more.
const PATIENCE = 5;
const GRACE_MS = 400;
// No trial starts after this, so that the tool's own limit for a test is not reached.
const TEST_MS = 2500;

const path = `${__dirname}/log`;
const file = openSync(path, "a");
const log = (word, about) => writeSync(file, `${word} ${about}\n`);
const now = () => uptime() * 1000;

/** @type {Map<number, Function>} */
const hooks = new Map();
const logged = new Set();
const context = createContext({});
const callWithLimit = new Script("call()");
/** The mutant that is on, or 0. */
let active = 0;
/** What the running test reaches. @type {Set<number> | undefined} */
let seen;
let deadline = Infinity;
let calls = 0;
/** A trial has left a state in which tests may fail by themselves. */
let isSpoilt = false;
let turn = Promise.resolve();

// A mutant may leave a rejected promise behind, which would end the process and all later trials.
process.on("unhandledRejection", () => {});

function reached(number) {
  if (!logged.has(number)) log("reached", number);
  logged.add(number);
}

exports.on = (number) => {
  // This ends a loop of promises, which no timer interrupts.
  if (++calls % 1024 === 0 && now() > deadline) throw new Error("the mutant hangs");
  if (seen) seen.add(number);
  else reached(number);
  return number === active;
};

exports.hook = (id, hook) => {
  hooks.set(id, hook);
  return hook;
};

/** `between` are the ids of the hooks that run between two tests. */
exports.test = ({ title, between }, test) => {
  function wrapped(...parameters) {
    const body = () => test.apply(this, parameters);
    const steps = between.map((id) => () => hooks.get(id)?.call(this));
    // Tests that run side by side would see each other's mutants.
    const result = turn.then(() => explore(title, body, [...steps, body]));
    turn = result.catch(() => {});
    return result;
  }
  // The tools read a test's parameters from these.
  wrapped.toString = () => test.toString();
  return Object.defineProperty(wrapped, "length", { value: test.length });
};

async function explore(title, body, steps) {
  const [start, numbers] = [now(), new Set()];
  seen = numbers;
  try {
    await body();
    numbers.forEach(reached);
    if (numbers.size > 0) log("used", title);
    const limit = GRACE_MS + PATIENCE * (now() - start);
    seen = new Set();
    await tryAll(numbers, (number) => passes(number, steps, limit), start + TEST_MS);
  } finally {
    if (isSpoilt) numbers.forEach(reached);
    seen = undefined;
  }
}

async function tryAll(numbers, passesWith, end) {
  const known = numbers.size > 0 ? readFileSync(path, "utf8") : "";
  const open = [...numbers].filter((number) => !known.includes(`caught ${number}\n`));
  for (const number of open) {
    if (now() > end) return;
    if (await passesWith(number)) log("missed", number);
    // The test may fail for another reason, such as that it cannot run twice.
    else if (await passesWith(0)) log("caught", number);
    else return void (isSpoilt = true);
  }
}

async function passes(number, steps, limit) {
  let timer;
  const hung = new Promise((_, reject) => (timer = setTimeout(reject, limit)));
  [active, deadline] = [number, now() + limit];
  try {
    for (const step of steps) {
      context.call = step;
      await Promise.race([hung, callWithLimit.runInContext(context, { timeout: Math.ceil(limit) })]);
    }
    return true;
  } catch {
    return false;
  } finally {
    clearTimeout(timer);
    hung.catch(() => {});
    [active, deadline] = [0, Infinity];
  }
}
