"""Eight floats at a time, for kernels.

The search runs loops of 10 to 100 elements, where a compiler's own vector code spends its time on
entry checks and remainders. `Lanes` is LLVM's portable vector type, which each processor maps to its own
registers. Rows are padded with `padded`, so that a loop may run past its last element.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_FLAGS = ("contract", "nsz")


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _spread(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A number in every lane; lanes pass through."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES([0] * WIDTH))


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{WIDTH}f64"), values)


def _pick(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _fold(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for step in (4, 2, 1):
        value = combine(
            value, builder.shuffle_vector(value, value, _INDICES([i ^ step for i in range(WIDTH)]))
        )
    return builder.extract_element(value, ir.IntType(32)(0))


def _define(function: Any, result: Any, emit: Callable[..., Any], arity: int, shared: bool = False) -> None:
    """Compile calls of `function` on lanes and numbers. A `shared` one is unchanged for numbers alone."""

    def result_type(*kinds: Any) -> Any:
        fits = all(kind == _LANES or isinstance(kind, types.Number) for kind in kinds)
        return result if fits and (_LANES in kinds or not shared) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_spread(context, builder, kind, value) for kind, value in pairs))

    typers = {
        1: lambda a: result_type(a),
        2: lambda a, b: result_type(a, b),
        4: lambda a, b, c, d: result_type(a, b, c, d),
    }
    type_callable(function)(lambda context: typers[arity])
    if not shared:
        lower_builtin(function, *[types.Any] * arity)(lower)
        return
    for kinds in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        lower_builtin(function, *kinds)(lower)


def _lanewise(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    """A function for kernels, from the function that emits its instructions."""
    _define(emit, result, emit, emit.__code__.co_argcount - 1)
    return emit


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS)


for _instruction, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul,),
    "fdiv": (operator.truediv,),
}.items():
    for _operator in _operators:
        _define(_operator, _LANES, _arithmetic(_instruction), 2, shared=True)

_ORDINALS = _VECTOR([float(i) for i in range(WIDTH)])

splat = _lanewise(lambda builder, number: number)
root = _lanewise(lambda builder, a: _call(builder, "llvm.sqrt", a))
magnitude = _lanewise(lambda builder, a: _call(builder, "llvm.fabs", a))
with_sign = _lanewise(lambda builder, a, sign: _call(builder, "llvm.copysign", a, sign))
lesser = _lanewise(lambda builder, a, b: _pick(builder, a, b, a, b))
greater = _lanewise(lambda builder, a, b: _pick(builder, b, a, a, b))
if_less = _lanewise(lambda builder, a, b, then, otherwise: _pick(builder, a, b, then, otherwise))
positions = _lanewise(lambda builder, start: builder.fadd(start, _ORDINALS))
total = _lanewise(lambda builder, a: _fold(builder, a, builder.fadd), types.float64)
largest = _lanewise(
    lambda builder, a: _fold(builder, a, lambda u, v: _pick(builder, v, u, u, v)), types.float64
)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    several = isinstance(kinds[1], types.BaseTuple)
    parts = (
        zip(kinds[1], cgutils.unpack_tuple(builder, values[1]), strict=True)
        if several
        else [(kinds[1], values[1])]
    )
    index = [context.cast(builder, value, kind, types.intp) for kind, value in parts]
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kinds[0], array, index), _VECTOR.as_pointer()
    )


def _load(typing: Any, array: Any, index: Any) -> Any:
    """The eight elements that start at array[index]."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=8)

    return _LANES(array, index), emit


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = _spread(context, builder, signature.args[2], values[2])
        builder.store(lanes, _address(context, builder, signature.args, values), align=8)

    return types.none(array, index, value), emit


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
