package decompose

// The terms of a course: y = level + slope*t + (1 + gain + gainSlope*t) * shapes.
const (
	level = iota
	slope
	gain
	gainSlope
	termCount
)

type coefficients [termCount]float64

// termSet has a bit for each term.
type termSet uint8

const (
	levelBit termSet = 1 << iota
	slopeBit
	gainBit
	gainSlopeBit
	allTerms = 1<<termCount - 1
)

// moments are the sums that least squares needs over a stretch, in which t is time, s the shapes
// and y the series less the shapes. Those of two stretches add up.
type moments struct {
	n, t, tt, s, ts, tts, ss, tss, ttss float64
	y, ty, sy, tsy, yy                  float64
}

func sumMoments(times []float64, shapes, y []float32) (m moments) {
	m.n = float64(len(times))
	y = y[:len(times)]
	// Sums in variables stay in registers, unlike those in a struct.
	var t1, tt, y1, ty, yy float64
	for i, t := range times {
		v := float64(y[i])
		t1, tt, y1, ty, yy = t1+t, tt+t*t, y1+v, ty+t*v, yy+v*v
	}
	m.t, m.tt, m.y, m.ty, m.yy = t1, tt, y1, ty, yy
	if shapes == nil {
		return m
	}
	var s1, ts1, tts, ss, tss, ttss, sy, tsy float64
	for i, shape := range shapes[:len(times)] {
		s, t, v := float64(shape), times[i], float64(y[i])
		ts := t * s
		s1, ts1, tts, ss, tss, ttss, sy, tsy = s1+s, ts1+ts, tts+t*ts, ss+s*s, tss+ts*s, ttss+ts*ts, sy+s*v, tsy+ts*v
	}
	m.s, m.ts, m.tts, m.ss, m.tss, m.ttss, m.sy, m.tsy = s1, ts1, tts, ss, tss, ttss, sy, tsy
	return m
}

func (m *moments) plus(o *moments) moments {
	return moments{
		m.n + o.n, m.t + o.t, m.tt + o.tt, m.s + o.s, m.ts + o.ts, m.tts + o.tts, m.ss + o.ss, m.tss + o.tss, m.ttss + o.ttss,
		m.y + o.y, m.ty + o.ty, m.sy + o.sy, m.tsy + o.tsy, m.yy + o.yy,
	}
}

// solve fits the free terms while the others keep their values, and returns the squared error left.
// A free term that the stretch cannot tell from the ones before it keeps its value too.
func (m *moments) solve(c coefficients, free termSet) (coefficients, float64) {
	gram := [termCount]coefficients{
		{m.n, m.t, m.s, m.ts}, {m.t, m.tt, m.ts, m.tts}, {m.s, m.ts, m.ss, m.tss}, {m.ts, m.tts, m.tss, m.ttss},
	}
	sums, squares := coefficients{m.y, m.ty, m.sy, m.tsy}, m.yy
	var right, least coefficients
	for i, row := range gram {
		right[i] = sums[i] - (row[0]*c[0] + row[1]*c[1] + row[2]*c[2] + row[3]*c[3])
		squares -= c[i] * (sums[i] + right[i])
		least[i] = tolerance(row[i])
	}
	for i := range termCount {
		if free>>i&1 == 0 || gram[i][i] <= least[i] {
			free &^= 1 << i
			continue
		}
		perPivot := 1 / gram[i][i]
		squares -= right[i] * right[i] * perPivot
		for j := i + 1; j < termCount; j++ {
			factor := gram[i][j] * perPivot
			right[j] -= factor * right[i]
			for k := j; k < termCount; k++ {
				gram[j][k] -= factor * gram[i][k]
			}
		}
	}
	var change coefficients
	for i := termCount - 1; i >= 0; i-- {
		if free>>i&1 == 1 {
			for j := i + 1; j < termCount; j++ {
				right[i] -= gram[i][j] * change[j]
			}
			change[i] = right[i] / gram[i][i]
			c[i] += change[i]
		}
	}
	return c, max(squares, 0)
}

// leastError is what the best course through the stretch leaves.
func (m *moments) leastError() float64 {
	// This is solve for all terms, unrolled, since it runs hundreds of times for each history.
	share := func(product, pivot, own float64) float64 {
		if pivot <= tolerance(own) {
			return 0
		}
		return product / pivot
	}
	perN := 1 / m.n
	t, s, ts := m.t*perN, m.s*perN, m.ts*perN
	tt, ty := m.tt-t*m.t, m.ty-t*m.y
	perTT := share(1, tt, m.tt)
	squares := m.yy - m.y*m.y*perN - ty*ty*perTT
	if m.ss == 0 {
		return max(squares, 0)
	}
	withT, tsWithT := m.ts-t*m.s, m.tts-t*m.ts
	ss, sy := m.ss-s*m.s-withT*withT*perTT, m.sy-s*m.y-withT*ty*perTT
	withS, perSS := m.tss-s*m.ts-withT*tsWithT*perTT, share(1, ss, m.ss)
	tsts := m.ttss - ts*m.ts - tsWithT*tsWithT*perTT - withS*withS*perSS
	tsy := m.tsy - ts*m.y - tsWithT*ty*perTT - withS*sy*perSS
	return max(squares-sy*sy*perSS-share(tsy*tsy, tsts, m.ttss), 0)
}

// tolerance is what rounding may leave of a term that the others explain, given its own sum of squares.
func tolerance(squares float64) float64 {
	return 1e-10*squares + 1e-18
}
