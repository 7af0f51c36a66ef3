"""Replays a proof in ball arithmetic on the exact model. It searches for nothing, and imports no float code.

A comparison of balls is true only if it holds for every point of them.
"""

from flint import arb, ctx

from pacmdp.certified.characteristic.certificate import Close, DualPoint, Proof, Split, Step, TargetProof, require
from pacmdp.certified.characteristic.cover import Box, Visits, cover
from pacmdp.model import arrays
from pacmdp.model.problem import Problem, Target
from pacmdp.numeric.enclosure import to_ball
from pacmdp.numeric.rational import Matrix, rational

_BITS = 128
_Ends = tuple[list[float], list[float]]


def replay(problem: Problem, omega: Matrix, proof: Proof) -> None:
    """Raises `CertificateError` unless the proof shows that 1/T_ε(ω) ≥ its level."""
    with ctx.workprec(_BITS):
        for number, target in enumerate(problem.targets):
            _Replay(problem, omega, target, proof.level).run(proof.targets.get(number), f"target {number}")


class _Replay:
    def __init__(self, problem: Problem, omega: Matrix, target: Target, level: float) -> None:
        self.size, self.epsilon, self.boxes = (
            problem.states,
            problem.epsilon,
            cover(target.rewards, problem.states).boxes,
        )
        self.gamma, self.separation, self.level = to_ball(problem.gamma), to_ball(2 * problem.epsilon), arb(level)
        pairs = list(enumerate(target.actions))
        self.rows = [[(j, to_ball(mass)) for j, mass in problem.transitions.rows[s][a]] for s, a in pairs]
        self.weights = [to_ball(omega[s][a]) for s, a in pairs]
        self.visits = Visits(problem.mdp, target.actions)

    def run(self, proof: TargetProof | None, place: str) -> None:
        needed = [(box, start) for box in self.boxes for start in self.visits.confusable_starts(box, self.epsilon)]
        if proof is None:
            require(not needed, f"{place} has alternatives, but no proof")
            return
        self.check_visit_bounds(proof, place)
        given = {
            Box(*(arrays.each(rational, end, f"{place}, rewards") for end in (case.low, case.high or case.low))): case
            for case in proof.cases
        }
        own = [[arb(entry) / self.visits.denominator for entry in row] for row in self.visits.numerators]
        for box, start in needed:
            require(box in given and start in given[box].steps, f"{place} lacks a reward's case for start {start}")
            root = [max(-u[start], 0.0) for u in proof.visits[0]], [u[start] for u in proof.visits[1]]
            rewards = [(to_ball(low), to_ball(high), g) for low, high, g in zip(*box, own[start], strict=True)]
            self.check_steps(given[box].steps[start], root, start, rewards, f"{place}, start {start}")

    def check_visit_bounds(self, proof: TargetProof, place: str) -> None:
        """Any u ≥ ±e_j + γ·max q·u, over the rows q within the level, bounds ± the visits to j."""
        tables = (*proof.visits, *proof.slacks)
        sizes = {len(table) for table in tables} | {len(row) for table in tables for row in table}
        require(sizes == {self.size}, f"{place} has a proof for another number of states")
        for sign, vectors, slack_table in zip((-1, 1), proof.visits, proof.slacks, strict=True):
            for j, (u, slacks) in enumerate(zip(vectors, slack_table, strict=True)):
                top = arb(max(u))
                drops = [top - entry for entry in u]
                for s, (row, weight, slack) in enumerate(zip(self.rows, self.weights, slacks, strict=True)):
                    best = top
                    if not weight.is_zero():
                        log_mean = sum(mass * (drops[k] + slack).log() for k, mass in row)
                        best = top + slack - (log_mean - self.level / weight).exp()
                    require(sign * (s == j) + self.gamma * best <= u[s], f"{place}: a bound on visits to {j} fails")

    def check_steps(
        self, steps: list[Step], root: _Ends, start: int, rewards: list[tuple[arb, arb, arb]], place: str
    ) -> None:
        """Every alternative within the level has its visits in some pending box, until none is left."""
        pending = [root]
        for number, step in enumerate(steps):
            failure = f"{place}: step {number} fails"
            require(bool(pending) and (isinstance(step, Close) or step.state < self.size), failure)
            box = pending.pop()
            if isinstance(step, Split):
                pending += [_moved(box, end, step.state, step.at) for end in (0, 1)]
                continue
            require(len(step.v) == len(step.slacks[0]) == len(step.slacks[1]) == self.size, failure)
            if isinstance(step, Close):
                require(self.dual(step, box, start, rewards, {}) < 0, failure)
            else:
                sign = 2 * step.end - 1
                require(self.dual(step, box, start, rewards, {step.state: sign}) <= sign * step.to, failure)
                pending.append(_moved(box, step.end, step.state, step.to))
        require(not pending, f"{place}: the steps leave a box open")

    def dual(
        self, point: DualPoint, box: _Ends, start: int, rewards: list[tuple[arb, arb, arb]], objective: dict[int, int]
    ) -> arb:
        """F of docs/characteristic-time.md: at least objective·d + λ·(gap − 2ε) for visits d in the box."""
        alpha, lam, top = arb(point.alpha), arb(point.lam), arb(max(point.v))
        drops = [self.gamma * (top - entry) for entry in point.v]
        total = point.v[start] + alpha * self.level - lam * self.separation
        for s, (row, (low, high, own)) in enumerate(zip(self.rows, rewards, strict=True)):
            price, slope = alpha * self.weights[s], self.gamma * top - point.v[s] + objective.get(s, 0)
            terms = []
            for end in (0, 1):
                x, slack = arb(box[end][s]), arb(point.slacks[end][s])
                change = x - own
                term = x * slope + lam * (low * change).max(high * change)
                if not price.is_zero():
                    logs = sum(mass * ((slack + x * drops[j]) / price).log() for j, mass in row)
                    term += slack - price * (1 + logs)
                terms.append(term)
            total += terms[0].max(terms[1])
        return total


def _moved(box: _Ends, end: int, state: int, to: float) -> _Ends:
    moved = list(box[0]), list(box[1])
    moved[end][state] = to
    return moved
