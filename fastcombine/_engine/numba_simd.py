"""The primitives of the kernel language as LLVM instructions. `simd.h` holds their C twins."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from .numba_types import INT32, INT64, Vector, broadcast, call_by_name, locate, shuffle

WIDE = Vector(types.float64)


class Emitter:
    """Writes the instructions for one call. Each public method is one primitive."""

    def __init__(self, context: Any, builder: Any, vec: Vector, kinds: Any) -> None:
        self.context, self.builder, self.vec, self.kinds = context, builder, vec, kinds
        self.lanes, self.half = vec.lanes, vec.lanes // 2
        self.real = context.get_value_type(vec.item)
        self.bits = ir.VectorType(ir.IntType(vec.item.bitwidth), vec.lanes)
        self.mantissa_bits, self.bias = (23, 127) if vec.lanes == 8 else (52, 1023)

    def splat(self, value: Any) -> Any:
        return broadcast(self.context, self.builder, value, self.kinds[0], self.vec)

    def splat_wide(self, value: Any) -> Any:
        return broadcast(self.context, self.builder, value, self.kinds[0], WIDE)

    def load(self, array: Any, index: Any) -> Any:
        return self._convert(self._read(array, index, self.lanes), self.real)

    def load_wide(self, array: Any, index: Any) -> Any:
        return self._convert(self._read(array, index, 4), ir.DoubleType())

    widen_lanes = load_wide

    def store(self, array: Any, index: Any, value: Any) -> None:
        self.builder.store(value, self._locate(array, index, value.type.count), align=1)

    store_wide = store

    def store_low(self, array: Any, index: Any, value: Any) -> None:
        self.store(array, index, self._pick(value, range(self.half)))

    def store_high(self, array: Any, index: Any, value: Any) -> None:
        self.store(array, index, self._pick(value, range(self.half, self.lanes)))

    def get_lane(self, array: Any, index: Any) -> Any:
        value = self.builder.load(locate(self.context, self.builder, self.kinds, (array, index)))
        return self._as_double(value)

    def set_lane(self, array: Any, index: Any, value: Any) -> None:
        value = self.context.cast(self.builder, value, self.kinds[2], self.vec.item)
        self.builder.store(value, locate(self.context, self.builder, self.kinds, (array, index)))

    def fetch(self, address: Any, narrow: Any) -> Any:
        return self._fetch([address], self.lanes, narrow)

    def fetch_halves(self, low: Any, high: Any, narrow: Any) -> Any:
        return self._fetch([low, high], self.half, narrow)

    def fetch_one(self, address: Any, narrow: Any) -> Any:
        value = self.builder.extract_element(self._fetch([address], 1, narrow), INT32(0))
        return self._as_double(value)

    def fetch_integer(self, address: Any, size: Any, is_signed: Any) -> Any:
        builder = self.builder

        def read(n_bytes: int) -> Any:
            pointer = builder.inttoptr(address, ir.IntType(8 * n_bytes).as_pointer())
            value = builder.load(pointer, align=1)
            return builder.select(is_signed, builder.sext(value, INT64), builder.zext(value, INT64))

        def read_at_most(n_bytes: int) -> Any:
            if n_bytes == 1:
                return read(1)
            fits = builder.icmp_signed("==", size, INT64(n_bytes))
            return self._either(fits, lambda: read(n_bytes), lambda: read_at_most(n_bytes // 2))

        return builder.sitofp(read_at_most(8), ir.DoubleType())

    def prefetch(self, address: Any) -> None:
        pointer = self.builder.inttoptr(address, ir.IntType(8).as_pointer())
        read, keep_close, data = INT32(0), INT32(3), INT32(1)
        self._call("llvm.prefetch.p0", ir.VoidType(), pointer, read, keep_close, data)

    def zip_low(self, a: Any, b: Any) -> Any:
        return self._zip(a, b, 0)

    def zip_high(self, a: Any, b: Any) -> Any:
        return self._zip(a, b, self.half // 2)

    def fma(self, a: Any, b: Any, c: Any) -> Any:
        b = broadcast(self.context, self.builder, b, self.kinds[1], self.kinds[0])
        name = f"llvm.fmuladd.v{a.type.count}f{self.kinds[0].item.bitwidth}"
        return self._call(name, a.type, a, b, c)

    fma_wide = fma

    def where(self, mask: Any, a: Any, b: Any) -> Any:
        return self.builder.select(mask, a, b)

    def minimum(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered("<", a, b), a, b)

    def maximum(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def absolute(self, a: Any) -> Any:
        return self._call(f"llvm.fabs.v{a.type.count}f{self.kinds[0].item.bitwidth}", a.type, a)

    def root(self, a: Any) -> Any:
        return self._call(f"llvm.sqrt.v{a.type.count}f{self.kinds[0].item.bitwidth}", a.type, a)

    absolute_wide, root_wide = absolute, root

    def highest_bits(self, a: Any, b: Any) -> Any:
        words = ir.VectorType(INT32, 8)
        pair = self.builder.bitcast(a, words), self.builder.bitcast(b, words)
        return self.builder.bitcast(self._call("llvm.umax.v8i32", words, *pair), a.type)

    def binary_exponent(self, a: Any) -> Any:
        # A small integer in the low bits of 2 ** mantissa_bits is added to it exactly.
        builder, carrier = self.builder, 2.0**self.mantissa_bits
        field = builder.lshr(builder.bitcast(a, self.bits), self.bits(self.mantissa_bits))
        carried = builder.or_(field, builder.bitcast(a.type(carrier), self.bits))
        return builder.fsub(builder.bitcast(carried, a.type), a.type(carrier + self.bias))

    def power_of_two(self, exponent: Any) -> Any:
        builder = self.builder
        carried = builder.fadd(exponent, exponent.type(2.0**self.mantissa_bits + self.bias))
        field = builder.shl(builder.bitcast(carried, self.bits), self.bits(self.mantissa_bits))
        return builder.bitcast(field, exponent.type)

    def total(self, a: Any) -> Any:
        a = self._convert(a, ir.DoubleType())
        while (count := a.type.count) > 1:
            low, high = range(count // 2), range(count // 2, count)
            a = self.builder.fadd(self._pick(a, low), self._pick(a, high))
        return self.builder.extract_element(a, INT32(0))

    def totals(self, a: Any, b: Any, c: Any, d: Any) -> Any:
        def add(x: Any, y: Any, left: list[int], right: list[int]) -> Any:
            builder = self.builder
            return builder.fadd(shuffle(builder, x, y, left), shuffle(builder, x, y, right))

        ab, cd = add(a, b, [0, 4, 2, 6], [1, 5, 3, 7]), add(c, d, [0, 4, 2, 6], [1, 5, 3, 7])
        return add(ab, cd, [0, 1, 6, 7], [2, 3, 4, 5])

    def sqrt(self, value: Any) -> Any:
        return self._of_double("sqrt", value)

    def log(self, value: Any) -> Any:
        return self._of_double("log", value)

    def exp(self, value: Any) -> Any:
        return self._of_double("exp", value)

    def _of_double(self, function: str, value: Any) -> Any:
        value = self.context.cast(self.builder, value, self.kinds[0], types.float64)
        return self._call(f"llvm.{function}.f64", value.type, value)

    def _either(
        self, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any], **odds: bool
    ) -> Any:
        """Unlike a select, this runs only one of the two."""
        arrivals = []
        with self.builder.if_else(test, **odds) as branches:
            for branch, compute in zip(branches, (then, otherwise), strict=True):
                with branch:
                    arrivals.append((compute(), self.builder.block))
        result = self.builder.phi(arrivals[0][0].type)
        for value, block in arrivals:
            result.add_incoming(value, block)
        return result

    def _call(self, name: str, result: Any, *args: Any) -> Any:
        return call_by_name(self.builder, name, result, *args)

    def _pick(self, value: Any, lanes: range) -> Any:
        return shuffle(self.builder, value, value, lanes)

    def _zip(self, a: Any, b: Any, first: int) -> Any:
        lanes = [
            half + first + lane + source
            for half in (0, self.half)
            for lane in range(self.half // 2)
            for source in (0, self.lanes)
        ]
        return shuffle(self.builder, a, b, lanes)

    def _locate(self, array: Any, index: Any, count: int) -> Any:
        pointer = locate(self.context, self.builder, self.kinds, (array, index), count)
        item = getattr(self.kinds[0].item, "item", self.kinds[0].item)
        vector = ir.VectorType(self.context.get_value_type(item), count)
        return self.builder.bitcast(pointer, vector.as_pointer())

    def _read(self, array: Any, index: Any, count: int) -> Any:
        return self.builder.load(self._locate(array, index, count), align=1)

    def _convert(self, value: Any, item: Any) -> Any:
        if value.type.element == item:
            return value
        convert = self.builder.fpext if item == ir.DoubleType() else self.builder.fptrunc
        return convert(value, ir.VectorType(item, value.type.count))

    def _as_double(self, value: Any) -> Any:
        return self.context.cast(self.builder, value, self.vec.item, types.float64)

    def _fetch(self, addresses: list[Any], count: int, narrow: Any) -> Any:
        builder = self.builder

        def read(item: Any) -> Any:
            pointer = ir.VectorType(item, count).as_pointer()
            parts = [builder.load(builder.inttoptr(at, pointer), align=1) for at in addresses]
            return shuffle(builder, parts[0], parts[-1], range(count * len(parts)))

        def read_narrow() -> Any:
            if self.lanes == 8:
                return self._from_float16(read(ir.IntType(16)))
            return self._convert(read(ir.FloatType()), self.real)

        is_narrow = builder.icmp_signed("!=", narrow, INT64(0))
        return self._either(is_narrow, read_narrow, lambda: read(self.real), likely=False)

    def _from_float16(self, halves: Any) -> Any:
        """Move the bits into place and rescale, since not every processor converts float16."""
        builder = self.builder
        words = ir.VectorType(INT32, halves.type.count)
        reals = ir.VectorType(self.real, halves.type.count)
        shifted = builder.shl(builder.sext(halves, words), words(13))
        placed = builder.and_(shifted, words(0x8FFFE000 - 2**32))
        top = words(0x0F800000)
        is_special = builder.icmp_signed("==", builder.and_(shifted, top), top)
        placed = builder.select(is_special, builder.or_(placed, words(0x7F800000)), placed)
        return builder.fmul(builder.bitcast(placed, reals), reals(2.0**112))
