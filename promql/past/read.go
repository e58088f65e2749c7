// Package past reads the history that forecasts of an expression need. That is the recent history
// and, if none was named, years more for a long lead or for a series that is rarely sampled.
package past

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"prism/cache"
	"prism/forecaster/grid"
	"prism/internal/history"
	"prism/promql/syntax"
)

// Request asks for the recent history, and says what is to be forecast from it.
type Request struct {
	history.Request
	// Follows is set if nobody named the history's length.
	Follows bool
	// LeadMs is the furthest that any forecast looks ahead.
	LeadMs int64
	// Metrics names those that the query reads.
	Metrics []string
}

// Window is that of the recent history.
func (r Request) Window() grid.Window {
	return grid.Window{StepMs: r.StepMs, LengthMs: r.LengthMs, Follows: r.Follows}
}

// Histories is the recent history, with the longer ones that its series need.
type Histories struct {
	*cache.History
	// Warnings are the upstream's, and one for a longer history that it refused.
	Warnings []string

	request Request
	longer  map[need]*longerHistory
}

// need is a longer history that a series calls for at some origin. The zero value is none.
type need struct {
	window grid.Window
	// replaces is set if it takes the place of the recent history, and does not just add to it.
	replaces bool
	// rare is set if the series may have no sample within the lookback of a step.
	rare bool
}

func (r Request) needAt(cursor *history.Cursor, originMs int64) need {
	if !r.Follows {
		return need{}
	}
	intervalMs := cursor.IntervalMs(originMs)
	if window, applies := r.Window().Sparse(intervalMs); applies {
		return need{window: window, replaces: true, rare: true}
	}
	if window, applies := r.Window().Long(r.LeadMs); applies {
		return need{window: window, rare: intervalMs > history.LookbackMs}
	}
	return need{}
}

type longerHistory struct {
	*cache.History
	// of finds the counterpart of a series of the recent history.
	of map[*history.Series]*history.Series
}

// Read reads the recent history. Its forecasts are complete only after [Histories.Follow].
func Read(ctx context.Context, source cache.Source, request Request) (*Histories, error) {
	recent, err := source.History(ctx, request.Request)
	if err != nil {
		return nil, err
	}
	return &Histories{History: recent, Warnings: recent.Warnings, request: request, longer: map[need]*longerHistory{}}, nil
}

// Follow reads the longer histories that forecasts from some origins need, for the series that are
// live then. One that cannot be had earns a warning, and the recent history stands in for it.
func (h *Histories) Follow(ctx context.Context, source cache.Source, originsMs iter.Seq[int64]) error {
	if !h.request.Follows {
		return nil
	}
	wanted := map[need][]*history.Series{}
	cursor := h.Set.Cursor()
	for _, series := range h.Series {
		if err := ctx.Err(); err != nil {
			return err
		}
		cursor.Reset(series)
		life := cursor.Lifetime()
		for originMs := range originsMs {
			if !life.Holds(originMs) {
				continue
			}
			n := h.request.needAt(cursor, originMs)
			if n == (need{}) {
				continue
			}
			if list := wanted[n]; (len(list) == 0 || list[len(list)-1] != series) && cursor.State(originMs) == history.Live {
				wanted[n] = append(list, series)
			}
		}
	}
	for n, series := range wanted {
		if err := h.readLonger(ctx, source, n, series); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			h.warn(fmt.Sprintf("only the last %s of history count, since the years before could not be read: %v", syntax.FormatMs(h.request.LengthMs), err))
		}
	}
	return nil
}

func (h *Histories) readLonger(ctx context.Context, source cache.Source, n need, series []*history.Series) error {
	if deadline, limited := ctx.Deadline(); limited {
		// A slow read leaves time to answer without it. The context outlives a read that succeeds,
		// since the cache keeps the history for as long.
		var giveUp context.CancelFunc
		ctx, giveUp = context.WithCancel(ctx)
		defer time.AfterFunc(min(time.Until(deadline)/2, longestWait), giveUp).Stop()
	}
	request := h.request.longer(n, series)
	request.Unnarrowed = h.request.longer(n, nil).Query()
	found, err := source.History(ctx, request)
	if ctx.Err() != nil && err != nil {
		return errSlow
	} else if err != nil {
		return err
	}
	longer := &longerHistory{History: found, of: make(map[*history.Series]*history.Series, len(series))}
	for _, s := range series {
		if i, ok := slices.BinarySearchFunc(found.Series, s, func(a, b *history.Series) int { return labels.Compare(a.Labels, b.Labels) }); ok {
			longer.of[s] = found.Series[i]
		}
	}
	h.longer[n] = longer
	h.warn(found.Warnings...)
	return nil
}

// longestWait is below the 30 seconds after which Grafana gives up on a reply.
const longestWait = 20 * time.Second

var errSlow = errors.New("the read is taking long; it goes on, so ask again")

func (h *Histories) warn(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(h.Warnings, text) {
			h.Warnings = append(slices.Clip(h.Warnings), text)
		}
	}
}

// longer is the request that meets a need of some series as cheaply as it can be met.
func (r Request) longer(n need, series []*history.Series) history.Request {
	request := history.Request{StepMs: n.window.StepMs, LengthMs: n.window.LengthMs, Origins: r.Origins, Optional: true}
	matchers := matchersOf(series)
	if r.IsSelector() {
		// The few samples of a rare series are all read, as its steps might miss them.
		request.Matchers, request.StepsOnly = slices.Concat(r.Matchers, matchers), !n.rare
		return request
	}
	request.Expr, request.StepsOnly = r.Expr, true
	if expr, err := r.Parse(); err == nil {
		syntax.Narrow(expr, matchers)
		request.Expr = expr.String()
	}
	if n.rare {
		request.Expr = fmt.Sprintf("last_over_time((%s)[%dms:%dms])", request.Expr, request.StepMs, history.LookbackMs)
	}
	return request
}
