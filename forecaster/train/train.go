// Package train builds the shipped model from synthetic series, and tunes it on a user's own.
package train

import (
	"context"
	"math/rand/v2"

	"prism/forecaster"
	"prism/forecaster/gate"
)

// Plan says how to build a model from nothing. The same plan gives the same model.
type Plan struct {
	Seed                    uint64
	ValueHidden, PeakHidden []int
	Value, Peak             Schedule
	// SettleRounds is for how long both networks then train on.
	SettleRounds int
}

// ShippedPlan is the plan behind the embedded weights.
func ShippedPlan() Plan {
	return Plan{
		Seed: 1, ValueHidden: []int{128, 128, 128}, PeakHidden: []int{96, 96},
		Value:        Schedule{Rounds: 96, WindowsPerRound: 10_000, EpochsPerRound: 4, Rate: 0.003},
		Peak:         Schedule{Rounds: 34, WindowsPerRound: 10_000, EpochsPerRound: 4, Rate: 0.004},
		SettleRounds: 16,
	}
}

// Rounds is how often Build reports.
func (p Plan) Rounds() int { return p.Value.Rounds + p.Peak.Rounds + 2*p.SettleRounds }

// Build trains a model on synthetic series alone. After each round it reports the loss on that
// round's examples when they were new.
func Build(ctx context.Context, p Plan, onRound func(loss float64)) (*forecaster.Model, error) {
	rng := rand.New(rand.NewPCG(p.Seed, 0))
	tasks := forecaster.Tasks()
	value, peak := tasks[forecaster.ValueNetwork].Layout(), tasks[forecaster.PeakNetwork].Layout()
	model := forecaster.NewModel(gate.New(value, p.ValueHidden, rng), gate.New(peak, p.PeakHidden, rng))
	if err := teach(ctx, course{seed: p.Seed, model: model, windows: syntheticWindows, standardise: true, onRound: onRound}, p.Value, p.Peak); err != nil {
		return nil, err
	}
	// Two nearby sets of weights err on different rare series, and their mean on fewer than either.
	settled, err := settle(ctx, model, p.SettleRounds, onRound)
	for i, network := range model.Networks {
		for j, other := range settled.Networks[i].Parameters {
			network.Parameters[j] += (other - network.Parameters[j]) / 2
		}
	}
	return model, err
}

// Settle trains a copy of a model a little further on synthetic series, so that it gets used to a change.
func Settle(ctx context.Context, base *forecaster.Model, rounds int) (*forecaster.Model, error) {
	return settle(ctx, base, rounds, func(float64) {})
}

func settle(ctx context.Context, base *forecaster.Model, rounds int, onRound func(loss float64)) (*forecaster.Model, error) {
	model, schedule := base.Clone(), Schedule{Rounds: rounds, WindowsPerRound: 4000, EpochsPerRound: 4, Rate: 0.001}
	return model, teach(ctx, course{model: model, windows: syntheticWindows, onRound: onRound}, schedule, schedule)
}

// teach trains the value's network and then the peak's, which reads the value's quantiles.
func teach(ctx context.Context, c course, value, peak Schedule) error {
	c.Schedule, c.network, c.pose, c.blur = value, c.model.Networks[forecaster.ValueNetwork], poseValues, blur{0.5, 0.15}
	if err := c.run(ctx); err != nil {
		return err
	}
	c.Schedule, c.network, c.pose, c.blur = peak, c.model.Networks[forecaster.PeakNetwork], posePeaks, blur{0.1, 0.1}
	c.seed, c.pools = c.seed+1, [drawParts][]gate.Example{}
	return c.run(ctx)
}
