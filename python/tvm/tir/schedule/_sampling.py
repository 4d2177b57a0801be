"""Steps that draw at random. Each records its decision, and draws nothing if it is given one."""

import enum
import math
from collections.abc import Sequence

from tvm.tir._expr import IntImm, Var
from tvm.tir.schedule._handles import BlockRV, ExprRV, LoopRV, ScheduleError
from tvm.tir.schedule._program import Program
from tvm.tir.schedule._state import State, traced

INFERRED = -1
"""The sampled factor of a loop that has no perfect tiling. `split` takes it for None."""

_MOST_TILES = 64  # An extent has fewer prime factors than this.


class Location(enum.IntEnum):
    """Where a block may be computed, other than in a loop."""

    INLINED = -2
    WHERE_IT_IS = -1


class Sampling(State):
    @traced("SampleCategorical")
    def sample_categorical(
        self, candidates: Sequence[int], probs: Sequence[float], decision: int | None = None
    ) -> ExprRV:
        """One of the candidates. The decision is its position."""
        candidates = self._integers("candidates", candidates)
        weights = self._list("probs", probs)
        are_weights = all(isinstance(x, int | float) and 0 <= x < math.inf for x in weights)
        if len(weights) != len(candidates) or not are_weights or not any(weights):
            raise self._refusal(f"probs is {probs}, but must weigh {len(candidates)} candidates")
        if decision is None:
            (decision,) = self._random.choices(range(len(candidates)), weights)
        if not 0 <= self._integer("decision", decision) < len(candidates):
            raise self._refusal(
                f"decision is {decision}, but there are {len(candidates)} candidates"
            )
        self._arguments["decision"] = decision
        return self._variable(candidates[decision])

    @traced("SamplePerfectTile", "loop")
    def sample_perfect_tile(
        self,
        loop: LoopRV,
        n: int,
        max_innermost_factor: int = 16,
        decision: Sequence[int] | None = None,
    ) -> list[ExprRV]:
        """`n` factors whose product is the loop's extent. -1 puts no limit on the last."""
        extent, tiles = self._extent(loop), self._tiles(n)
        limit = self._integer("max_innermost_factor", max_innermost_factor)
        if limit < 1 and limit != -1:
            raise self._refusal(f"max_innermost_factor is {limit}, but must be positive or -1")
        if extent is not None and decision is None:
            allowed = [x for x in _divisors(extent) if limit == -1 or x <= limit]
            tiles[-1] = self._random.choice(allowed) if n > 1 else extent
            decision = self._scatter(extent // tiles[-1], tiles, range(n - 1))
        return self._factors(extent, n, decision)

    @traced("SamplePartitionedTile", "loop")
    def sample_partitioned_tile(
        self,
        loop: LoopRV,
        n: int,
        partition_pos: int = 0,
        innerpart_factor: int = 1,
        decision: Sequence[int] | None = None,
    ) -> list[ExprRV]:
        """The same, where those from `partition_pos` on make a multiple of `innerpart_factor`."""
        extent, tiles = self._extent(loop), self._tiles(n)
        if not 0 <= self._integer("partition_pos", partition_pos) < n:
            raise self._refusal(f"partition_pos is {partition_pos}, but must lie in [0, {n})")
        if self._integer("innerpart_factor", innerpart_factor) < 1:
            raise self._refusal(f"innerpart_factor is {innerpart_factor}, but must be positive")
        if extent is None or extent % innerpart_factor != 0:
            return self._factors(None, n, None)
        if decision is None:
            self._scatter(innerpart_factor, tiles, range(partition_pos, n))
            decision = self._scatter(extent // innerpart_factor, tiles, range(n))
        return self._factors(extent, n, decision)

    @traced("SampleComputeLocation", "block")
    def sample_compute_location(self, block: BlockRV | str, decision: int | None = None) -> LoopRV:
        """A place that `compute_at` accepts.

        The decision is the position of a loop of the first consumer, -1 to leave the block alone,
        or -2 to inline it. One that is not accepted gives way to the nearest below it.
        """
        program, (name,) = self._find([block])
        nested = program.nested()
        consumers = nested.get_consumers(name)
        loops = nested.get_loops(consumers[0]) if consumers else []
        places: dict[int, Var | Location] = {int(x): x for x in Location} | dict(enumerate(loops))
        allowed = [key for key, place in places.items() if _accepts(program, name, place)]
        if decision is None:
            decision = self._random.choice(allowed)
        wanted = self._integer("decision", decision)
        self._arguments["decision"] = max((x for x in allowed if x <= wanted), default=allowed[0])
        return self._loop(program, places[self._arguments["decision"]])

    def _variable(self, value: int) -> Var:
        variable = Var(f"v{len(self._samples)}", "int64")
        self._samples[variable] = IntImm("int64", value)
        return variable

    def _extent(self, loop: LoopRV) -> int | None:
        """None unless it is a positive constant."""
        program, (var,) = self._find(loops=[loop])
        extent = program.get_loop(var)._node.field("extent")
        return extent.value if isinstance(extent, IntImm) and extent.value > 0 else None

    def _tiles(self, count: int) -> list[int]:
        if not 1 <= self._integer("n", count) <= _MOST_TILES:
            raise self._refusal(f"n is {count}, but must lie in [1, {_MOST_TILES}]")
        return [1] * count

    def _scatter(self, number: int, tiles: list[int], positions: range) -> list[int]:
        """Multiplies the tiles at `positions` by numbers whose product is `number`."""
        for prime in _prime_factors(number):
            tiles[self._random.choice(positions)] *= prime
        return tiles

    def _factors(self, extent: int | None, count: int, decision: object) -> list[ExprRV]:
        """A decision for another extent is kept from the innermost factor on, while it divides."""
        factors = [INFERRED] + [1] * (count - 1)
        if extent is not None:
            wanted = self._integers("decision", decision)
            if len(wanted) != count or any(factor < 1 for factor in wanted[1:]):
                raise self._refusal(f"decision is {wanted}, but must be {count} positive factors")
            for position in range(count - 1, 0, -1):
                factors[position] = extent if extent % wanted[position] else wanted[position]
                extent //= factors[position]
            factors[0] = extent
        self._arguments["decision"] = factors
        return [self._variable(factor) for factor in factors]


def place_block(program: Program, block: str, place: Var | Location, unit_loops: bool) -> None:
    if place is Location.INLINED:
        program.compute_inline(block)
    elif isinstance(place, Var):
        program.compute_at(block, place, unit_loops)


def _accepts(program: Program, block: str, place: Var | Location) -> bool:
    trial = program.copy()
    try:
        place_block(trial, block, place, True)
        trial.tensorized()
    except ScheduleError:
        return False
    return True


def _prime_factors(number: int) -> list[int]:
    primes = []
    # What is left after these is taken for a prime, which it is for any extent that fits in memory.
    for candidate in range(2, min(math.isqrt(number), 2**20) + 1):
        while number % candidate == 0:
            primes.append(candidate)
            number //= candidate
    return primes + [number] * (number > 1)


def _divisors(number: int) -> list[int]:
    divisors = {1}
    for prime in _prime_factors(number):
        divisors |= {divisor * prime for divisor in divisors}
    return sorted(divisors)
