package backtest

import "fmt"

// Outcome compares prism's error with that of the better peer.
type Outcome string

// A difference within tieMargin is a tie.
const (
	Wins  Outcome = "wins"
	Ties  Outcome = "ties"
	Loses Outcome = "loses"

	tieMargin  = 0.03
	fewOrigins = 10
)

// Rival is the peer with the smaller error.
func (r Result) Rival() Score {
	if r.Scores[2].Error < r.Scores[1].Error {
		return r.Scores[2]
	}
	return r.Scores[1]
}

// Outcome goes by the error of the median, which all three methods have.
func (r Result) Outcome() Outcome {
	own, rival := r.Scores[0].Error, r.Rival().Error
	switch {
	case own < (1-tieMargin)*rival:
		return Wins
	case own > (1+tieMargin)*rival:
		return Loses
	}
	return Ties
}

// Verdict says in plain words whether prism is worth using on the series.
func (r Result) Verdict() string {
	own, rival := r.Scores[0], r.Rival()
	var verdict string
	switch r.Outcome() {
	case Wins:
		verdict = fmt.Sprintf("prism wins: its error is %.0f%% below that of %s.", 100*(1-own.Error/rival.Error), rival.Method)
	case Ties:
		verdict = fmt.Sprintf("prism does not win: %s does as well.", rival.Method)
	case Loses:
		verdict = fmt.Sprintf("prism does not win: the error of %s is %.0f%% below prism's.", rival.Method, 100*(1-rival.Error/own.Error))
	}
	if own.Coverage < 0.7 {
		verdict += fmt.Sprintf(" Its 80%% band is too narrow: it held %.0f%% of the values.", 100*own.Coverage)
	}
	if r.Origins < fewOrigins {
		verdict += fmt.Sprintf(" With %d of the usual %d forecasts, this is weak evidence.", r.Origins, DefaultOrigins)
	}
	return verdict
}
