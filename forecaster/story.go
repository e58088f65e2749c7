package forecaster

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"prism/forecaster/internal/decompose"
	"prism/forecaster/internal/vec"
	"prism/forecaster/internal/words"
)

// Sentence is one finding about a series, in its own units and on the model's clocks.
type Sentence struct {
	// Kind is level, trend, rhythm, reset, change, glitch or noise.
	Kind, Text string
}

// mostChangesTold keeps a restless series' story short.
const mostChangesTold = 3

// plain reports whether the decomposition needs few changes, or leaves little that lasts.
func (c *Forecast) plain() bool {
	r := &c.path.Record
	return len(c.path.Changes) <= 2*mostChangesTold && (r.Miss < 0.1 || c.memory() < 1.5)
}

func (c *Forecast) story() (story []Sentence) {
	p := &c.path
	tell := func(kind, format string, args ...any) {
		story = append(story, Sentence{kind, fmt.Sprintf(format, args...)})
	}
	tell("level", "It is at %s now.", words.Amount(c.present))
	if rate := float32(p.Rate(&p.Latest)); rate != 0 && (c.plain() || p.Record.Steadiness > 3 && rate*p.Record.MeanRate > 0) {
		tell("trend", "It %s by %s%s.", words.Either(rate > 0, "rises", "falls"), c.pace(rate), words.Either(p.Resets.Count > 1, " between resets", ""))
	}
	if p.Resets.Count > 0 {
		tell("reset", "%s", c.tellResets())
	}
	for i := range p.Shapes {
		s := &p.Shapes[i]
		low, high := s.Extent(1, 1+int(2*s.Period))
		if height := p.Height(&p.Latest); height > 0.1 {
			tell("rhythm", "A pattern that spans %s repeats %s.", c.size(height*(high-low)), c.schedule(s))
		} else {
			tell("rhythm", "A pattern that repeated %s has stopped.", c.schedule(s))
		}
	}
	for side, shapes := range p.Between {
		// The far end of a reset lies between two points too, and has been told.
		if len(shapes) > 0 && (side == 0 || len(p.Between[0]) == 0) && p.Resets.Trigger == decompose.Nothing {
			_, size := shapes[0].Extent(1, 1+int(2*shapes[0].Period))
			tell("rhythm", "Brief %s of %s come on a schedule, too short for the grid to show.", words.Either(side == 0, "spikes", "dips"), c.size(size))
		}
	}
	if c.plain() {
		for _, text := range vec.Last(c.tellChanges(), mostChangesTold) {
			tell("change", "%s", text)
		}
	}
	if c.glitches > 0 {
		tell("glitch", "Impossible readings were set aside: %d.", c.glitches)
	}
	switch {
	case c.Diagnosis().Short:
		tell("noise", "The history is too short to show more.")
	case c.bounds.Low == c.bounds.High:
		tell("noise", "It has never changed.")
	case c.plain():
		tell("noise", "Apart from that, readings differ by about %s.", c.size(p.Record.Miss))
	default:
		tell("noise", "Beyond that it wanders by about %s, with no pattern that lasts.", c.size(p.Record.Miss))
	}
	return story
}

func (c *Forecast) size(z float32) string { return words.Amount(float64(vec.Abs(z)) * c.units.Scale) }

// pace tells a slope by the day, or by the hour in a history of under a day.
func (c *Forecast) pace(perStep float32) string {
	perHour := perStep * hourMs / float32(c.fit.StepMs)
	if c.fit.Steps < c.fit.Day {
		return c.size(perHour) + " an hour"
	}
	return c.size(24*perHour) + " a day"
}

// when tells a phase, which counts on the zone's clocks already.
func (c *Forecast) when(phase int) string {
	return time.UnixMilli(c.fit.LocalMs() + int64(phase)*c.fit.StepMs).UTC().Format("Mon 2 Jan at 15:04")
}

func (c *Forecast) lasting(steps float64) string {
	return words.Duration(time.Duration(math.Round(steps*float64(c.fit.StepMs))) * time.Millisecond)
}

func (c *Forecast) schedule(s *decompose.Shape) string {
	if s.Rule.Months == 0 {
		return "every " + strings.TrimPrefix(c.lasting(s.Beat), "1 ")
	}
	day := "day"
	if s.Rule.Weekdays == decompose.WorkingDays {
		day = "working day"
	} else if s.Rule.Weekdays != decompose.AnyDay {
		day = time.Weekday(math.Log2(float64(s.Rule.Weekdays))).String()
	}
	return fmt.Sprintf("every %s, counted from its %s %s", words.Either(s.Rule.Months == 1, "month", "quarter"), words.Either(s.Rule.FromEnd, "last", "first"), day)
}

func (c *Forecast) tellResets() string {
	r := &c.path.Resets
	move := fmt.Sprintf("%s by %s", words.Either(r.Amount > 0, "jumped up", "dropped"), c.size(r.Amount))
	if r.Trigger == decompose.Nothing {
		return fmt.Sprintf("It %s on %s%s. %s", move, c.when(r.Latest),
			words.Either(r.Count > 1, fmt.Sprintf(", the latest of %d on no schedule", r.Count), ""),
			words.Either(r.Count > fewResets, "More are likely, at times that cannot be told.", "No such jump is counted on again."))
	}
	does, due := "goes back to "+words.Amount(c.units.Out(r.Level)), "on reaching "+words.Amount(c.units.Out(r.Limit))
	if !r.ToLevel && r.Trigger == decompose.Clock {
		does = "goes back by " + c.size(r.Amount)
	}
	if r.Schedule.Rule.Months != 0 {
		due = "every month"
	} else if r.Trigger == decompose.Clock {
		due = c.schedule(&decompose.Shape{Beat: r.Schedule.Period})
	}
	if c.path.Overdue {
		return fmt.Sprintf("As a rule it %s %s, but it last did on %s. That is overdue, and is not counted on.", does, due, c.when(r.Latest))
	}
	return fmt.Sprintf("It %s %s.", does, due)
}

func (c *Forecast) tellChanges() (texts []string) {
	changes := c.path.Changes
	for i := 0; i < len(changes); i++ {
		change := changes[i]
		// A departure is told as one stretch, however many pieces it came in, if the series then came back.
		back := slices.IndexFunc(changes[i+1:min(i+4, len(changes))], func(later decompose.Change) bool { return later.Returns })
		// A short piece only leads from one regime to the next.
		for back < 0 && i+1 < len(changes) && 10*(changes[i].To-changes[i].From) < changes[i+1].To-changes[i+1].From && changes[i].NewRate {
			next := changes[i+1]
			i, change.Step, change.Height = i+1, change.Step+next.Step+change.Rate*float32(change.To+1-change.From), change.Height*next.Height
			change.Rate, change.NewRate = next.Rate, math.Abs(float64(next.Rate-change.RateBefore)) > 0.1*math.Abs(float64(next.Rate))
			change.NewHeight = change.Height > 1.1 || change.Height < 0.9
		}
		switch at := c.when(change.From); {
		case back >= 0:
			i += back + 1
			texts = append(texts, fmt.Sprintf("A departure of %s that began on %s is left out.", c.lasting(float64(changes[i].From-change.From)), at))
		case change.NewHeight:
			texts = append(texts, fmt.Sprintf("Since %s its pattern has been %.2g times as high.", at, max(change.Height, 0)))
		case change.NewRate:
			texts = append(texts, fmt.Sprintf("Until about %s it moved by %s.", at, c.pace(change.RateBefore)))
		case vec.Abs(change.Step) > 2*c.path.Record.Noise:
			texts = append(texts, fmt.Sprintf("It stepped %s by %s on %s.", words.Either(change.Step > 0, "up", "down"), c.size(change.Step), at))
		}
	}
	return texts
}
