package decompose

import (
	"math"
	"slices"

	"prism/forecaster/internal/beat"
	"prism/forecaster/internal/vec"
)

// Trigger says what brings the next reset about.
type Trigger int

const (
	// Nothing does: such resets were someone's doing, and are not counted on.
	Nothing Trigger = iota
	// Clock resets come on a schedule.
	Clock
	// Limit resets come when the series reaches a level.
	Limit
)

// Resets are jumps against the drift of a series that accumulates: clean-ups, restarts, resizes.
type Resets struct {
	// Count is 0 for a series without any.
	Count   int
	Trigger Trigger
	// Schedule goes with Clock, and Limit with Limit.
	Schedule Schedule
	Limit    float32
	// A reset goes to Level, or else moves the series by Amount.
	ToLevel       bool
	Level, Amount float32
	// creep is how far that level moves in a step, as the floor of a leaking heap does.
	creep float32
	// Latest is the phase of the latest reset that the trigger accounts for, or else of any.
	Latest int

	// offsets place a Clock's resets in each turn, which may come so many steps early or late.
	offsets   []int
	tolerance int
	// least is the smallest move that counts as a reset.
	least float32
}

// longestReset is in steps. A move that takes longer is a change of rate.
const longestReset = 6

// unwrap returns z as it would have run without its resets, ending where z ends.
func (w *work) unwrap(z []float32) ([]float32, Resets, []jump) {
	jumps, least := findJumps(w.Scratch, z)
	jumps = withoutPulses(jumps)
	for _, sign := range [2]float32{1, -1} {
		resets, total := toward(jumps, sign)
		others, otherTotal := toward(jumps, -sign)
		// Either the series drifts smoothly, or it moves in many more and smaller pieces than it is reset in.
		smooth, inPieces := 2*otherTotal < total && 5*len(others) <= 2*len(resets), 2*len(others) >= 5*len(resets)
		resets = slices.DeleteFunc(resets, func(j jump) bool {
			return j.last-j.first >= longestReset || j.last == len(z)-1 && j.last-j.first >= 2
		})
		// Moves that take up much of each turn are one flank of a rhythm, such as a week of daily readings.
		underWay := 0
		for _, j := range resets {
			underWay += j.last - j.first
		}
		if len(resets) == 0 || !smooth && !inPieces || 8*underWay > len(z) {
			continue
		}
		if unwrapped := withoutJumps(w.Scratch, z, resets); accumulates(unwrapped, -sign, least, len(resets)) {
			found := w.explainResets(z, resets)
			found.least = max(least, 0.1*vec.Abs(found.Amount))
			return unwrapped, found, resets
		}
	}
	return z, Resets{}, nil
}

// forgetAtResets takes out of the leftovers what had added up before each reset, which a return to a level wipes out.
func forgetAtResets(leftovers []float32, resets []jump) {
	end := len(leftovers)
	for _, j := range slices.Backward(resets) {
		// Several points tell where a tooth began, as the noise of one would seem to last.
		for i, before := j.last, vec.Mean(leftovers[j.last:][:vec.Clamp((end-j.last)/4, 1, 8)]); i < end; i++ {
			leftovers[i] -= before
		}
		end = j.last
	}
}

// withoutJumps gives each step of a jump the usual move of the steps around it, and corrects the jump's size to match.
func withoutJumps(s *vec.Scratch, z []float32, jumps []jump) []float32 {
	out, shift, end := s.Clone(z), float32(0), len(z)
	shiftFrom := func(from int) {
		for i := from; i < end; i++ {
			out[i] += shift
		}
	}
	for k, j := range slices.Backward(jumps) {
		moves := make([]float32, 0, 6)
		for _, i := range [...]int{j.first - 3, j.first - 2, j.first - 1, j.last + 1, j.last + 2} {
			if i > 0 && i < len(z) {
				moves = append(moves, z[i]-z[i-1])
			}
		}
		usual := vec.Quantile(append(moves, 0)[:max(len(moves), 1)], 0.5)
		shiftFrom(j.last)
		for i := j.last - 1; i >= j.first-1; i-- {
			out[i] = out[i+1] - usual
		}
		end = j.first - 1
		jumps[k].size = out[end] - z[end] - shift
		shift = out[end] - z[end]
	}
	shiftFrom(0)
	return out
}

// accumulates reports whether a series moves one way, both all through its history and between two of its resets.
func accumulates(z []float32, sign, noise float32, resets int) bool {
	const stretches, samples = 11, 47
	last := len(z) - 1
	total := sign * (z[last] - z[0])
	var with, against int
	for i := range stretches {
		move := sign * (z[(i+1)*last/stretches] - z[i*last/stretches])
		with, against = with+vec.OneIf(move > total/100), against+vec.OneIf(move < -total/100)
	}
	var onwards, backwards float32
	for i, length := 0, max(min(last/stretches, last/resets/3), 1); i < samples; i++ {
		from := i * (last - length) / (samples - 1)
		move := sign * (z[from+length] - z[from])
		onwards, backwards = onwards+max(move, 0), backwards+max(-move, 0)
	}
	return total > noise && with > stretches/2 && against <= 1 && backwards <= 0.15*onwards
}

func (w *work) explainResets(z []float32, all []jump) Resets {
	r := Resets{Count: len(all)}
	resets, b := all, beat.Find(startsOf(all))
	if b.Share < 0.85 { // Small jumps may hide the beat of the large ones.
		resets = prominent(all)
		b = beat.Find(startsOf(resets))
	}
	round := b.Period > 0 && w.civil.round(&b)
	regular := len(onBeat(resets, b)) >= 2 && b.Share >= 0.7 && (b.Matches >= 2 || len(resets) == 2 && w.keepSchedule(resets[0], resets[1]))
	r.creep = creepOf(z, prominent(all))
	limit, limited := commonLimit(z, resets)
	limited = limited && (r.creep == 0 || !regular)
	if len(resets) == 2 && !sameDeed(z, resets[0], resets[1]) {
		regular, limited = false, false
	}
	if monthly, due := w.monthlyResets(z, all, prominent(all)); len(due) > 0 {
		r.Trigger, r.Schedule, r.offsets, r.tolerance, resets = Clock, monthly, []int{0}, w.monthlyTolerance(), due
	} else if regular && (round || !limited) {
		r.Trigger, r.Schedule, r.tolerance = Clock, every(b.Period), b.Tolerance+1
		resets = onBeat(resets, b)
		for _, j := range resets {
			if phase, ago := w.phase(j.first), resets[len(resets)-1].first-j.first; ago == 0 || float64(ago+b.Tolerance) < b.Period-0.5 {
				r.offsets = append(r.offsets, phase-r.Schedule.turnAt(phase).start)
			}
		}
		slices.Sort(r.offsets)
	} else if limited {
		r.Trigger, r.Limit = Limit, limit
	}

	latest := resets[len(resets)-1]
	r.Latest, r.Level, r.Amount = w.phase(latest.first), z[latest.last], latest.size
	// What the latest resets have in common is what the next will do.
	levels, amounts := []float32{0}[:0], []float32{0}[:0]
	for k := max(len(resets)-5, 1); k < len(resets); k++ {
		levels = append(levels, vec.Abs(z[resets[k].last]-z[resets[k-1].last]))
		amounts = append(amounts, vec.Abs(resets[k].size-resets[k-1].size))
	}
	r.ToLevel = len(levels) == 0 || vec.Quantile(levels, 0.5) <= 1.5*vec.Quantile(amounts, 0.5)+0.02*vec.Abs(r.Amount)+w.stepOf(z, latest)
	if !r.ToLevel || r.Trigger == Limit {
		sizes := []float32{}
		for _, j := range vec.Last(resets, 5) {
			sizes = append(sizes, j.size)
		}
		r.Amount = vec.Quantile(sizes, 0.5)
	}
	if r.Trigger == Limit {
		// The grid misses both ends of a tooth by a part of a step, which would add up from one to the next.
		r.Level = r.Limit + r.Amount
	}
	return r
}

// keepSchedule reports whether a lone pair of resets is more than chance: they came at one time of
// day, and the history shows no earlier turn that went without.
func (w *work) keepSchedule(first, second jump) bool {
	gap, day := float64(second.first-first.first), w.civil.steps(dayMs)
	slack := max(w.civil.steps(hourMs/2), 1)
	return gap > day/2 && math.Abs(math.Remainder(gap, day)) <= slack && float64(first.first) <= gap+slack+longestReset
}

// sameDeed reports whether two resets freed as much or left the same level, as one mechanism would.
func sameDeed(z []float32, a, b jump) bool {
	return alike(a.size, b.size, 1.1) || vec.Abs(z[a.last]-z[b.last]) < 0.1*vec.Abs(b.size)
}

// creepOf is the slope through the levels that resets left, if it held all along.
func creepOf(z []float32, resets []jump) float32 {
	const groups = 5
	size := len(resets) / groups
	if size == 0 {
		return 0
	}
	var slopes []float32
	var level, at float32
	for group := range slices.Chunk(vec.Last(resets, groups*size), size) {
		var sum, times float32
		for _, j := range group {
			sum, times = sum+z[j.last]/float32(size), times+float32(j.last)/float32(size)
		}
		if at > 0 {
			slopes = append(slopes, (sum-level)/(times-at))
		}
		level, at = sum, times
	}
	if low, high := slices.Min(slopes), slices.Max(slopes); low*high <= 0 || !alike(low, high, 3) {
		return 0
	}
	return vec.Quantile(slopes, 0.5)
}

// stepOf is the move just before a jump, by which the grid may miss either end of it.
func (w *work) stepOf(z []float32, j jump) float32 {
	return vec.Abs(z[j.first-1] - z[max(j.first-2, 0)])
}

// onBeat keeps the jumps that have another a period before or after them. Of two that share one
// place on the beat, it keeps the more punctual.
func onBeat(jumps []jump, b beat.Beat) (kept []jump) {
	jumps = vec.Last(jumps, 48)
	reach, lastMiss := 2.5*float64(b.Tolerance)+1.5, 0.0
	for _, j := range jumps {
		miss := math.Inf(1)
		for _, other := range jumps {
			miss = min(miss, math.Abs(math.Abs(float64(other.first-j.first))-b.Period))
		}
		shared := len(kept) > 0 && float64(j.first-kept[len(kept)-1].first) <= min(reach, b.Period/2)
		if miss <= reach && (!shared || miss < lastMiss) {
			kept, lastMiss = append(kept[:len(kept)-vec.OneIf(shared)], j), miss
		}
	}
	return kept
}

// commonLimit is the level that most of the latest resets came at, if there is one.
func commonLimit(z []float32, resets []jump) (limit float32, found bool) {
	resets = vec.Last(resets, 7)
	var levels, sizes []float32
	var lastStep, move float32
	for _, j := range resets {
		move += (z[j.last] - z[j.first-1] - j.size) / j.steps() / float32(len(resets))
		levels, sizes = append(levels, z[j.first-1]), append(sizes, vec.Abs(j.size))
		lastStep = max(lastStep, vec.Abs(z[j.first-1]-z[max(j.first-2, 0)]))
	}
	limit, near := vec.Quantile(levels, 0.5), 0
	size := vec.Quantile(sizes, 0.5)
	for _, level := range levels {
		near += vec.OneIf(vec.Abs(level-limit) < 0.02*size+min(lastStep/2, 0.1*size))
	}
	// On average the last point lies half a step short of it.
	return limit + move/2, near >= 2 && 4*near >= 3*len(resets)
}

func (w *work) monthlyTolerance() int { return int(w.civil.steps(2*hourMs)) + 1 }

// monthlyResets returns the resets that came at one time of each month, if most did and no month
// went without. One is enough if it came as a month began.
func (w *work) monthlyResets(z []float32, all, large []jump) (s Schedule, due []jump) {
	s, tolerance := w.civil.monthly(DayRule{Months: 1, Weekdays: AnyDay}), w.monthlyTolerance()
	latest := w.phase(large[len(large)-1].first)
	s.shift = latest - s.turnAt(latest).start
	for _, j := range all {
		if phase := w.phase(j.first); phase-s.turnAt(phase+tolerance).start <= tolerance {
			due = append(due, j)
		}
	}
	months := s.turnAt(latest).number - s.turnAt(w.phase(0)).number
	if len(due) < months || 3*len(due) < 2*len(large) || len(due) == 1 && (s.shift > tolerance/2 || len(z) < w.Day) {
		return s, nil
	}
	return s, due
}

// before returns the last scheduled reset at or before a phase, and its number in the run of all.
func (r *Resets) before(t *turn, phase int) (at, number int) {
	r.Schedule.follow(t, phase)
	for i, offset := range slices.Backward(r.offsets) {
		if t.start+offset <= phase {
			return t.start + offset, t.number*len(r.offsets) + i
		}
	}
	return r.phaseOf(t.number*len(r.offsets) - 1), t.number*len(r.offsets) - 1
}

func (r *Resets) phaseOf(number int) int {
	i := int(vec.FloorMod(int64(number), int64(len(r.offsets))))
	return r.Schedule.start((number-i)/len(r.offsets)) + r.offsets[i]
}
