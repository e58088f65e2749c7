package decompose

import (
	"math"
	"slices"

	"prism/forecaster/internal/beat"
	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// Shape is what a series does in each turn of a schedule, as a departure from what it does at rest.
type Shape struct {
	Schedule
	// Beat is the period that people would name, of which the schedule's is the first multiple that fits the grid.
	Beat float64
	// Turns is how many turns agreed on it.
	Turns  int
	values []float32
	mean   float32
	// low and high are its range over a whole turn, once it is kept.
	low, high float32
}

const (
	mostShapes = 4
	mostTurns  = 28
)

func (s *Shape) at(t *turn, phase int) float32 {
	if s.follow(t, phase); phase-t.start < len(s.values) {
		return s.values[phase-t.start]
	}
	return 0
}

// eachStretch visits the shape's values over the phases in [from, to), with each stretch's turn and its distance from `from`.
func (s *Shape) eachStretch(from, to int, visit func(turn, offset int, values []float32)) {
	for t := s.turnAt(from); t.start < to; t = (turn{t.number + 1, t.end, s.start(t.number + 2)}) {
		if first, end := max(from, t.start), min(to, t.end, t.start+len(s.values)); first < end {
			visit(t.number, first-from, s.values[first-t.start:end-t.start])
		}
	}
}

// addTo adds a multiple of the shape to a history that ends at phase 0.
func (s *Shape) addTo(z []float32, times float32) {
	s.eachStretch(1-len(z), 1, func(_, offset int, values []float32) {
		part := z[offset:][:len(values)]
		simd.Mix(part, 1, part, times, values)
	})
}

// keep moves the shape out of scratch memory.
func (s *Shape) keep() {
	s.values = slices.Clone(s.values)
	for _, v := range s.values {
		if v < s.low {
			s.low = v
		} else if v > s.high {
			s.high = v
		}
	}
}

// Extent is the shape's range over the phases in [from, to), widened to hold its rest.
func (s *Shape) Extent(from, to int) (low, high float32) {
	if float64(to-from) > 1.1*s.Period+1 {
		return s.low, s.high
	}
	s.eachStretch(from, to, func(_, _ int, values []float32) {
		for _, v := range values {
			if v < low {
				low = v
			} else if v > high {
				high = v
			}
		}
	})
	return low, high
}

// findShapes takes one shape after another out of z, each time that which explains the most.
func (w *work) findShapes(z []float32) (shapes []Shape) {
	rest := w.Clone(z)
	for len(shapes) < mostShapes {
		paying := w.lessons(rest, shapes)
		if len(paying) == 0 {
			break
		}
		best := bestOf(paying)
		// A long schedule also explains the short ones within it, but from far fewer turns.
		var within lesson
		for _, l := range paying {
			if l.worth > 0.1*best.worth && w.liesWithin(&l.Schedule, &best.Schedule) && (within.worth == 0 || l.Period == within.Period && l.worth > 1.1*within.worth) {
				within = l
			}
		}
		if within.worth > 0 {
			best = within
		}
		best.takeFrom(rest)
		shapes = append(shapes, best.Shape)
	}
	return shapes
}

// lessons learns each candidate that is not taken yet, and returns those that pay, shortest first.
func (w *work) lessons(z []float32, taken []Shape) (paying []lesson) {
	for _, candidate := range w.candidates(z) {
		if slices.ContainsFunc(taken, func(s Shape) bool { return s.Schedule == candidate.Schedule }) {
			continue
		}
		if l := w.learn(candidate, z); l.worth > 0 {
			paying = append(paying, l)
		}
	}
	return paying
}

// bestOf prefers a longer schedule only if it does clearly better.
func bestOf(lessons []lesson) lesson {
	best := lessons[0]
	for _, l := range lessons {
		if l.worth > best.worth+0.1*vec.Abs(best.worth) {
			best = l
		}
	}
	return best
}

func (w *work) liesWithin(short, long *Schedule) bool {
	if short.Rule.Months == 1 {
		return long.Period > 1.5*short.Period
	}
	if long.Rule.Months != 0 {
		return short.Period == w.civil.steps(dayMs) || short.Period == w.civil.steps(7*dayMs)
	}
	return short.Rule.Months == 0 && math.Mod(long.Period, short.Period) == 0
}

// candidates are the day, the week, the year, the spectrum's period, that of the sharpest edges, and days of the month.
func (w *work) candidates(z []float32) (shapes []Shape) {
	propose := func(period float64) {
		s := Shape{Schedule: every(period), Beat: period}
		for multiple := 1.0; multiple <= 15 && 4*multiple*period <= float64(len(z)); multiple++ {
			if whole := math.Round(multiple * period); math.Abs(whole-multiple*period) < 0.01 {
				s.Period = whole
				break
			}
		}
		// Two periods are one if the whole history moves them apart by under a hundredth of a turn.
		known := slices.ContainsFunc(shapes, func(o Shape) bool { return math.Abs(o.Period-s.Period)*float64(len(z)) <= 0.01*s.Period*s.Period })
		if period >= 2 && (2-missingShare)*period <= float64(len(z)) && !known {
			shapes = append(shapes, s)
		}
	}
	propose(w.civil.steps(dayMs))
	propose(w.civil.steps(7 * dayMs))
	propose(365.25 * w.civil.steps(dayMs))
	jumps, _ := findJumps(w.Scratch, z)
	rises, risen := toward(jumps, 1)
	falls, fallen := toward(jumps, -1)
	edges := prominent([2][]jump{rises, falls}[vec.OneIf(fallen > 1.5*risen)])
	if b := beat.Find(startsOf(edges)); b.Share > 0.4 && !w.periods.CalendarOnly {
		w.civil.round(&b)
		propose(b.Period)
	}
	if !w.periods.CalendarOnly {
		propose(w.periods.Cycle)
	}
	if float64(len(z)) >= w.civil.steps(56*dayMs) && w.StepMs <= dayMs {
		for _, rule := range w.dayRules(edges) {
			s := w.civil.monthly(rule)
			shapes = append(shapes, Shape{Schedule: s, Beat: s.Period})
		}
	}
	slices.SortStableFunc(shapes, func(a, b Shape) int { return int(math.Round(a.Period - b.Period)) })
	return shapes
}

// dayRules counts days from either end of the month, and by the weekday of the latest edge.
func (w *work) dayRules(edges []jump) (rules []DayRule) {
	weekdays := []uint8{AnyDay}
	if len(edges) >= 2 {
		weekdays = append(weekdays, WorkingDays, 1<<w.civil.time(w.phase(edges[len(edges)-1].first)).Weekday())
	}
	for _, days := range weekdays {
		rules = append(rules, DayRule{1, false, days}, DayRule{1, true, days})
	}
	return append(rules, DayRule{3, false, AnyDay}, DayRule{3, true, AnyDay})
}
