// Command generate writes the amd64 kernels of package simd. It is a module of its own so that
// avo stays out of prism's dependencies.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const ymmBytes, zmmBytes = 32, 64

func main() {
	for _, rows := range []int{4, 1} {
		tile("AVX512", build.ZMM, zmmBytes, rows, 4)
		tile("AVX512", build.ZMM, zmmBytes, rows, 1)
		tile("AVX2", build.YMM, ymmBytes, rows, 2)
	}
	elementwise("mixAVX2", ", p, q float32", func() func(a, b reg.VecVirtual) {
		p, q := broadcast("p"), broadcast("q")
		return func(a, b reg.VecVirtual) {
			build.VMULPS(p, a, a)
			build.VFMADD231PS(q, b, a)
		}
	})
	elementwise("minAVX2", "", func() func(a, b reg.VecVirtual) {
		return func(a, b reg.VecVirtual) { build.VMINPS(b, a, a) }
	})
	elementwise("maxAVX2", "", func() func(a, b reg.VecVirtual) {
		return func(a, b reg.VecVirtual) { build.VMAXPS(b, a, a) }
	})
	elementwise("wherePositiveAVX2", "", func() func(a, b reg.VecVirtual) {
		const greater = 0x1e
		zero := zeroed()
		return func(a, b reg.VecVirtual) {
			build.VCMPPS(operand.U8(greater), zero, b, b)
			build.VANDPS(b, a, a)
		}
	})
	elementwise("multiplyAVX2", "", func() func(a, b reg.VecVirtual) {
		return func(a, b reg.VecVirtual) { build.VMULPS(b, a, a) }
	})
	distance()
	highest()
	extent()
	expBelow()
	compareRows()
	build.Generate()
}

func argument(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func broadcast(name string) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTSS(build.Load(build.Param(name), build.XMM()), v)
	return v
}

func zeroed() reg.VecVirtual {
	v := build.YMM()
	build.VXORPS(v, v, v)
	return v
}

func declare(name, signature string) {
	build.TEXT(name, attr.NOSPLIT, signature)
	build.Pragma("noescape")
}

// repeat runs body count times, at least once.
func repeat(count reg.Register, body func()) {
	build.Label("loop")
	body()
	build.DECQ(count)
	build.JNZ(operand.LabelRef("loop"))
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

// tile adds one tile of a matrix product to dst. Strides are in bytes.
func tile(isa string, vector func() reg.VecVirtual, width, rows, vectors int) {
	declare(fmt.Sprintf("tile%dx%d%s", rows, vectors*width/4, isa),
		"func(dst, a, b *float32, stride, aRowStride, aColumnStride, depth int)")
	dst, a, b := argument("dst"), argument("a"), argument("b")
	stride, aRow, aColumn, depth := argument("stride"), argument("aRowStride"), argument("aColumnStride"), argument("depth")
	threeRows := build.GP64()
	build.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, threeRows)
	left := []operand.Mem{{Base: a}, {Base: a, Index: aRow, Scale: 1}, {Base: a, Index: aRow, Scale: 2}, {Base: a, Index: threeRows, Scale: 1}}

	sums := make([]reg.VecVirtual, rows*vectors)
	for i := range sums {
		sums[i] = vector()
	}
	eachSum := func(visit func(sum reg.VecVirtual, cell operand.Mem)) {
		row := build.GP64()
		build.MOVQ(dst, row)
		for r := range rows {
			for v := range vectors {
				visit(sums[r*vectors+v], operand.Mem{Base: row, Disp: v * width})
			}
			build.ADDQ(stride, row)
		}
	}
	eachSum(func(sum reg.VecVirtual, cell operand.Mem) { build.VMOVUPS(cell, sum) })
	repeat(depth, func() {
		right := make([]reg.VecVirtual, vectors)
		for v := range right {
			right[v] = vector()
			build.VMOVUPS(operand.Mem{Base: b, Disp: v * width}, right[v])
		}
		for r := range rows {
			factor := vector()
			build.VBROADCASTSS(left[r], factor)
			for v := range right {
				build.VFMADD231PS(right[v], factor, sums[r*vectors+v])
			}
		}
		build.ADDQ(aColumn, a)
		build.ADDQ(stride, b)
	})
	eachSum(func(sum reg.VecVirtual, cell operand.Mem) { build.VMOVUPS(sum, cell) })
	finish()
}

// elementwise maps two arrays to a third, eight floats at a time. The operation leaves its result in a.
func elementwise(name, moreParameters string, prepare func() func(a, b reg.VecVirtual)) {
	declare(name, "func(dst, a, b *float32, vectors int"+moreParameters+")")
	dst, a, b, vectors := argument("dst"), argument("a"), argument("b"), argument("vectors")
	operation := prepare()
	offset := build.GP64()
	build.XORQ(offset, offset)
	repeat(vectors, func() {
		x, y := build.YMM(), build.YMM()
		build.VMOVUPS(operand.Mem{Base: a, Index: offset, Scale: 1}, x)
		build.VMOVUPS(operand.Mem{Base: b, Index: offset, Scale: 1}, y)
		operation(x, y)
		build.VMOVUPS(x, operand.Mem{Base: dst, Index: offset, Scale: 1})
		build.ADDQ(operand.U8(ymmBytes), offset)
	})
	finish()
}

// distance sums absolute differences, sixteen floats at a time.
func distance() {
	declare("distanceAVX2", "func(a, b *float32, pairs int) float32")
	a, b, pairs := argument("a"), argument("b"), argument("pairs")
	magnitude := build.YMM()
	build.VPCMPEQD(magnitude, magnitude, magnitude)
	build.VPSRLD(operand.U8(1), magnitude, magnitude)
	sums := []reg.VecVirtual{zeroed(), zeroed()}
	repeat(pairs, func() {
		for i, sum := range sums {
			d := build.YMM()
			build.VMOVUPS(operand.Mem{Base: a, Disp: i * ymmBytes}, d)
			build.VSUBPS(operand.Mem{Base: b, Disp: i * ymmBytes}, d, d)
			build.VANDPS(magnitude, d, d)
			build.VADDPS(d, sum, sum)
		}
		build.ADDQ(operand.U8(2*ymmBytes), a)
		build.ADDQ(operand.U8(2*ymmBytes), b)
	})
	build.VADDPS(sums[1], sums[0], sums[0])
	returnSum(sums[0])
}

// across picks one of a vector's floats.
func across(lanes reg.VecVirtual, pick func(...operand.Op)) reg.VecVirtual {
	const swapHalves, swapNeighbours = 0b01001110, 0b10110001
	result, other := build.XMM(), build.XMM()
	build.VEXTRACTF128(operand.U8(1), lanes, result)
	pick(lanes.AsX(), result, result)
	for _, order := range []uint8{swapHalves, swapNeighbours} {
		build.VPERMILPS(operand.U8(order), result, other)
		pick(other, result, result)
	}
	return result
}

func highest() {
	declare("highestAVX2", "func(x *float32, vectors int) float32")
	x, vectors, high := argument("x"), argument("vectors"), build.YMM()
	build.VMOVUPS(operand.Mem{Base: x}, high)
	repeat(vectors, func() {
		build.VMAXPS(operand.Mem{Base: x}, high, high)
		build.ADDQ(operand.U8(ymmBytes), x)
	})
	build.Store(across(high, build.VMAXPS), build.ReturnIndex(0))
	finish()
}

// extent widens a range to hold some upper halves of floats, sixteen at a time.
func extent() {
	declare("extentAVX2", "func(x *uint16, pairs int, low, high float32) (lowest, highest float32)")
	x, pairs := argument("x"), argument("pairs")
	low, high := broadcast("low"), broadcast("high")
	repeat(pairs, func() {
		odd, even, both := build.YMM(), build.YMM(), build.YMM()
		build.VMOVUPS(operand.Mem{Base: x}, odd)
		build.VPSLLD(operand.U8(16), odd, even)
		build.VPSRLD(operand.U8(16), odd, odd)
		build.VPSLLD(operand.U8(16), odd, odd)
		build.VMINPS(odd, even, both)
		build.VMINPS(both, low, low)
		build.VMAXPS(odd, even, both)
		build.VMAXPS(both, high, high)
		build.ADDQ(operand.U8(ymmBytes), x)
	})
	lowest, highest := across(low, build.VMINPS), across(high, build.VMAXPS)
	build.VZEROUPPER()
	build.Store(lowest, build.ReturnIndex(0))
	build.Store(highest, build.ReturnIndex(1))
	build.RET()
}

// expBelow follows simd.Exp, with that function's constants in the order of their use.
func expBelow() {
	declare("expBelowAVX2", "func(x *float32, vectors int, highest float32, constants *float32) float32")
	x, vectors, highest, constants := argument("x"), argument("vectors"), broadcast("highest"), argument("constants")
	var c [7]reg.VecVirtual
	for i := range c {
		c[i] = build.YMM()
		build.VBROADCASTSS(operand.Mem{Base: constants, Disp: 4 * i}, c[i])
	}
	lowest, log2E, bias, cubic := c[0], c[1], c[2], c[3:]
	sum := zeroed()
	repeat(vectors, func() {
		power, whole, rounded, result := build.YMM(), build.YMM(), build.YMM(), build.YMM()
		build.VMOVUPS(operand.Mem{Base: x}, power)
		build.VSUBPS(highest, power, power)
		build.VMAXPS(lowest, power, power)
		build.VFMADD213PS(bias, log2E, power)
		build.VCVTTPS2DQ(power, whole)
		build.VCVTDQ2PS(whole, rounded)
		build.VSUBPS(rounded, power, power)
		build.VMOVAPS(cubic[0], result)
		for _, coefficient := range cubic[1:] {
			build.VFMADD213PS(coefficient, power, result)
		}
		build.VPSLLD(operand.U8(23), whole, whole)
		build.VMULPS(whole, result, result)
		build.VMOVUPS(result, operand.Mem{Base: x})
		build.VADDPS(result, sum, sum)
		build.ADDQ(operand.U8(ymmBytes), x)
	})
	returnSum(sum)
}

func returnSum(lanes reg.VecVirtual) {
	total := build.XMM()
	build.VEXTRACTF128(operand.U8(1), lanes, total)
	build.VADDPS(lanes.AsX(), total, total)
	build.VHADDPS(total, total, total)
	build.VHADDPS(total, total, total)
	build.Store(total, build.ReturnIndex(0))
	finish()
}

// compareRows runs a sorting network down sixteen adjacent columns.
func compareRows() {
	declare("compareRowsAVX2", "func(data *float32, stride int, network *uint16, comparisons int)")
	data, stride, network, comparisons := argument("data"), argument("stride"), argument("network"), argument("comparisons")
	repeat(comparisons, func() {
		var rows [2]operand.Mem
		for i := range rows {
			offset := build.GP64()
			build.MOVWQZX(operand.Mem{Base: network, Disp: 2 * i}, offset)
			build.IMULQ(stride, offset)
			rows[i] = operand.Mem{Base: data, Index: offset, Scale: 1}
		}
		for half := range 2 {
			first, second := rows[0].Offset(half*ymmBytes), rows[1].Offset(half*ymmBytes)
			x, y, low := build.YMM(), build.YMM(), build.YMM()
			build.VMOVUPS(first, x)
			build.VMOVUPS(second, y)
			build.VMINPS(x, y, low)
			build.VMAXPS(x, y, y)
			build.VMOVUPS(low, first)
			build.VMOVUPS(y, second)
		}
		build.ADDQ(operand.U8(4), network)
	})
	finish()
}
