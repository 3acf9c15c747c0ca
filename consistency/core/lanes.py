"""Eight 64-bit words as one value in a kernel, with &, |, ~ and a weighted count of the bits.

Numba vectorises only simple loops. These let a kernel keep several bitsets in vector registers while it
combines them. LLVM turns each operation into whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from consistency.core.words import LANES

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


class _LanesType(types.Type):
    pass


_TYPE = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, own: models.PrimitiveModel(manager, own, _VECTOR))


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """A pointer to the lanes that start at `matrix[row, word]`.

    The matrix is contiguous, and is not checked.
    """
    matrix = context.make_array(kinds[0])(context, builder, values[0])
    row, word = (context.cast(builder, values[i], kinds[i], types.int64) for i in (1, 2))
    offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), word)
    return builder.bitcast(builder.gep(matrix.data, [offset]), _VECTOR.as_pointer())


def _load(_: Any, matrix: Any, row: Any, word: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=8)

    return _TYPE(matrix, row, word), code


def _store(_: Any, matrix: Any, row: Any, word: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature.args, values), align=8)

    return types.void(matrix, row, word, lanes), code


def _no_rows(_: Any) -> Any:
    return _TYPE(), lambda context, builder, signature, values: ir.Constant(_VECTOR, None)


def _weigh(_: Any, lanes: Any, costs: Any) -> Any:
    """The sum over the words of the number of set bits times the cost, which must be below 2^32."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def call(name: str, result: Any, argument: Any) -> Any:
            kind = ir.FunctionType(result, [_VECTOR])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [argument])

        counts = call(f"llvm.ctpop.v{LANES}i64", _VECTOR, values[0])
        narrow = builder.and_(values[1], ir.Constant(_VECTOR, [2**32 - 1] * LANES))  # for a quicker product
        return call(f"llvm.vector.reduce.add.v{LANES}i64", _WORD, builder.mul(counts, narrow))

    return types.int64(lanes, costs), code


def _define(function: Callable[..., Any], instruction: str) -> None:
    def combine(_: Any, a: Any, b: Any) -> Any:
        return _TYPE(a, b), lambda context, builder, signature, values: getattr(builder, instruction)(*values)

    combined: Any = intrinsic(combine)
    overload(function)(lambda a, b: (lambda a, b: combined(a, b)) if a == b == _TYPE else None)


def _flip(_: Any, a: Any) -> Any:
    return _TYPE(a), lambda context, builder, signature, values: builder.not_(values[0])


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
no_rows: Any = intrinsic(_no_rows)
weigh: Any = intrinsic(_weigh)
_flipped: Any = intrinsic(_flip)
overload(operator.invert)(lambda a: (lambda a: _flipped(a)) if a == _TYPE else None)
for _function in (operator.and_, operator.iand):
    _define(_function, "and_")
for _function in (operator.or_, operator.ior):
    _define(_function, "or_")
