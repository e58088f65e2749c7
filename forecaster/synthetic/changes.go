package synthetic

import "slices"

// changeHabits gives the series another past, up to a random moment. Since then it has kept new habits.
func (g *generator) changeHabits(y []float64, remake func(*generator) []float64) {
	at := g.event(g.IntN(g.n))
	past := y[:at]
	switch g.IntN(4) {
	case 0: // the metric measured something else
		copy(past, remake(g))
	case 1: // the service had not been launched
		idle := pick(g, 0, 0, g.size(0.01, 0.2))
		for t := range past {
			past[t] *= idle
		}
	case 2: // it had more or fewer users
		factor := g.logNormal(0.9)
		for t := range past {
			past[t] *= factor
		}
	case 3: // its jobs ran at other hours
		if hours := g.steps(g.between(0.04, 0.96)); hours < at {
			copy(past, slices.Clone(y[hours:min(at+hours, g.n)]))
		}
	}
}
