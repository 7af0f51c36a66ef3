// Values, U and β in JavaScript, with no dependencies.
//   pacmdp audit -- node implementation.js       answers the audit's requests
//   node implementation.js vectors.json          checks itself against `pacmdp vectors`
const fs = require("fs");
const readline = require("readline");

const sum = (xs) => xs.reduce((total, x) => total + x, 0);
const dot = (xs, ys) => sum(xs.map((x, i) => x * ys[i]));
const oneHot = (size) => Array.from({ length: size }, (_, i) => Array.from({ length: size }, (_, j) => +(i === j)));

// Gauss-Jordan on [I − γP | r]. The matrix is diagonally dominant, so it needs no pivoting.
function solve(chain, gamma, reward) {
  const rows = chain.map((row, i) => [...row.map((p, j) => (i === j) - gamma * p), reward[i]]);
  rows.forEach((_, i) => {
    const pivot = rows[i].map((x) => x / rows[i][i]);
    rows.forEach((row, k) => (rows[k] = k === i ? pivot : row.map((x, j) => x - row[i] * pivot[j])));
  });
  return rows.map((row) => row.at(-1));
}

function values({ transitions, gamma }, { policy, rewards }) {
  const chain = policy.map((a, s) => transitions[s][a]);
  return (rewards.vectors ?? oneHot(chain.length)).map((reward) => solve(chain, gamma, reward));
}

// A function returns undefined to decline a case.
const quantities = {
  value: (problem) => problem.targets.map((target) => values(problem, target)),

  U(problem) {
    const { transitions, gamma, epsilon, omega, targets } = problem;
    if (targets.some((target) => target.rewards.kind !== "finite")) return undefined;
    const ratios = targets.flatMap((target) =>
      values(problem, target).flatMap((v) =>
        target.policy.map((a, s) => {
          const deviation = Math.max(...v.map((x) => Math.abs(x - dot(transitions[s][a], v))));
          return deviation && deviation ** 2 / omega[s][a];
        }),
      ),
    );
    return (Math.max(...ratios) * gamma ** 2) / (2 * epsilon ** 2 * (1 - gamma) ** 2);
  },

  beta({ counts, delta }) {
    const freedom = counts.length - 1;
    return Math.log(1 / delta) + freedom * sum(counts.flat().map((row) => 1 + Math.log1p(sum(row) / freedom)));
  },
};

function answerRequests() {
  readline.createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, quantity, problem } = JSON.parse(line);
    const value = quantities[quantity]?.(problem);
    const reply = value === undefined ? { id, unsupported: true } : { id, value };
    console.log(JSON.stringify(reply, (_, x) => (x === Infinity ? "inf" : x)));
  });
}

function checkVectors(path) {
  let checked = 0;
  for (const vector of JSON.parse(fs.readFileSync(path, "utf8")).cases) {
    const value = vector.ill_conditioned ? undefined : quantities[vector.quantity]?.(vector.problem);
    if (value === undefined) continue;
    const actual = [value].flat(Infinity);
    const expected = [vector.expected_float].flat(Infinity).map((x) => (x === "inf" ? Infinity : x));
    const allowed = vector.rtol * Math.max(vector.unit, ...expected.filter(Number.isFinite).map(Math.abs));
    const close = (x, i) => x === actual[i] || Math.abs(x - actual[i]) <= allowed;
    if (actual.length !== expected.length || !expected.every(close)) throw new Error(`${vector.id}: ${vector.aim}`);
    checked++;
  }
  console.log(`${checked} vectors passed`);
}

process.argv[2] ? checkVectors(process.argv[2]) : answerRequests();
