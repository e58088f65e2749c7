package boost

import (
	"math"
	"math/rand/v2"
	"slices"
)

// minGain is XGBoost's floor under which a split is rounding noise.
const minGain = 1e-6

// column is one feature with each row's value replaced by its rank among the distinct values.
// Summing by rank finds the same splits as sorting the rows of every node would.
type column struct {
	values []float32 // distinct and ascending; single precision, as in XGBoost
	ranks  []int32   // by row; len(values) stands for missing
	sums   []tally   // scratch, by rank
}

// tally sums negative gradients. Both losses have a unit hessian, so its sum is the row count.
type tally struct{ pull, rows float64 }

func (t tally) plus(o tally) tally  { return tally{t.pull + o.pull, t.rows + o.rows} }
func (t tally) minus(o tally) tally { return tally{t.pull - o.pull, t.rows - o.rows} }

func binColumns(x [][]float64) []column {
	columns := make([]column, len(x[0]))
	for f := range columns {
		var values []float32
		for _, row := range x {
			if !math.IsNaN(row[f]) {
				values = append(values, float32(row[f]))
			}
		}
		slices.Sort(values)
		values = slices.Compact(values)
		ranks := make([]int32, len(x))
		for i, row := range x {
			rank := len(values)
			if !math.IsNaN(row[f]) {
				rank, _ = slices.BinarySearch(values, float32(row[f]))
			}
			ranks[i] = int32(rank)
		}
		columns[f] = column{values: values, ranks: ranks, sums: make([]tally, len(values)+1)}
	}
	return columns
}

type grower struct {
	opts      Options
	columns   []column
	residuals []float64 // target minus prediction so far
	pulls     []float64 // negative gradient of the loss
	random    *rand.Rand
	tree      Tree
}

type split struct {
	gain        float32
	feature     int
	threshold   float32
	missingLeft bool
}

// growTree fits one tree to the residuals and takes its output off them.
func (g *grower) growTree() Tree {
	rows := make([]int32, len(g.residuals))
	for i, residual := range g.residuals {
		rows[i] = int32(i)
		g.pulls[i] = residual
		if g.opts.Loss == Absolute && residual != 0 {
			g.pulls[i] = math.Copysign(1, residual)
		}
	}
	g.tree = make(Tree, 1)
	g.growNode(0, rows, g.opts.Depth)
	return g.tree
}

func (g *grower) growNode(at int, rows []int32, depthLeft int) {
	total := tally{rows: float64(len(rows))}
	for _, row := range rows {
		total.pull += g.pulls[row]
	}
	best := split{gain: minGain, feature: -1}
	for f := 0; f < len(g.columns) && depthLeft > 0; f++ {
		if g.opts.FeatureShare == 0 || g.random.Float64() < g.opts.FeatureShare {
			g.improveSplit(&best, f, rows, total)
		}
	}
	if best.feature < 0 {
		g.tree[at] = g.leaf(rows, total)
		return
	}
	left, cut := len(g.tree), g.partition(rows, best)
	g.tree = append(g.tree, Node{}, Node{})
	g.growNode(left, rows[:cut], depthLeft-1)
	g.growNode(left+1, rows[cut:], depthLeft-1)
	g.tree[at] = Node{Feature: best.feature, Threshold: best.threshold, MissingLeft: best.missingLeft, Left: left}
}

func (g *grower) leaf(rows []int32, total tally) Node {
	step := total.pull / (total.rows + g.opts.L2)
	if g.opts.Loss == Absolute {
		// Signs choose the splits but say nothing of size; the median is the best step.
		residuals := make([]float64, len(rows))
		for i, row := range rows {
			residuals[i] = g.residuals[row]
		}
		step = Median(residuals) * total.rows / (total.rows + g.opts.L2)
	}
	value := float32(g.opts.Rate * step)
	for _, row := range rows {
		g.residuals[row] -= float64(value)
	}
	return Node{Value: value}
}

// improveSplit replaces best if feature f has a better split. Like XGBoost it scans from the
// largest value down and keeps the first of equals, so that ties fall the same way.
func (g *grower) improveSplit(best *split, f int, rows []int32, total tally) {
	c := &g.columns[f]
	clear(c.sums)
	for _, row := range rows {
		sum := &c.sums[c.ranks[row]]
		sum.pull += g.pulls[row]
		sum.rows++
	}
	consider := func(right tally, threshold float32, missingLeft bool) {
		left := total.minus(right)
		if min(left.rows, right.rows) < max(g.opts.MinChildWeight, 1) {
			return
		}
		if gain := g.score(left) + g.score(right) - g.score(total); gain > best.gain {
			*best = split{gain: gain, feature: f, threshold: threshold, missingLeft: missingLeft}
		}
	}
	missing := c.sums[len(c.values)]
	var above tally
	var lowestAbove float32
	for rank := len(c.values) - 1; rank >= 0; rank-- {
		if c.sums[rank].rows == 0 {
			continue
		}
		if above.rows > 0 {
			threshold := between(c.values[rank], lowestAbove)
			consider(above, threshold, true)
			if missing.rows > 0 {
				consider(above.plus(missing), threshold, false)
			}
		}
		above, lowestAbove = above.plus(c.sums[rank]), c.values[rank]
	}
	consider(above, -math.MaxFloat32, true) // missing against present
}

// between returns a threshold above low and at most high, even for adjacent floats.
func between(low, high float32) float32 {
	if middle := low/2 + high/2; middle > low {
		return middle
	}
	return high
}

// score is twice the fall in the regularised loss from giving these rows their best leaf value.
func (g *grower) score(t tally) float32 {
	return float32(t.pull * t.pull / (t.rows + g.opts.L2))
}

// partition moves the rows that go left to the front and returns their number.
func (g *grower) partition(rows []int32, s split) int {
	c := &g.columns[s.feature]
	cut := 0
	for i, row := range rows {
		goesLeft := s.missingLeft
		if rank := int(c.ranks[row]); rank < len(c.values) {
			goesLeft = c.values[rank] < s.threshold
		}
		if goesLeft {
			rows[i], rows[cut] = rows[cut], row
			cut++
		}
	}
	return cut
}
