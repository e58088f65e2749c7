package decompose

import (
	"slices"

	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// jump is a move far beyond a series' usual ones, which may take several steps.
type jump struct {
	// The move ends at each of the indices from first through last.
	first, last int
	// size leaves out what the series would have moved anyway.
	size float32
}

func (j jump) steps() float32 { return float32(j.last + 1 - j.first) }

// jumpNoises is how many standard deviations make a move a jump.
const jumpNoises = 6

// findJumps also returns the smallest move that counts as one.
func findJumps(s *vec.Scratch, z []float32) (jumps []jump, least float32) {
	moves := s.Floats(len(z) - 1)
	simd.Mix(moves, 1, z[1:], -1, z)
	usual, deviations := centreOf(s, moves)
	least = jumpNoises * max(vec.Quantile(deviations, 0.75)/1.15, negligible)
	for i, move := range moves {
		if move -= usual; move < least && move > -least {
			continue
		}
		if k := len(jumps) - 1; k >= 0 && jumps[k].last == i && jumps[k].size*move > 0 && alike(move, moves[i-1]-usual, 10) {
			jumps[k].last, jumps[k].size = i+1, jumps[k].size+move
		} else {
			jumps = append(jumps, jump{i + 1, i + 1, move})
		}
	}
	return jumps, least
}

// centreOf returns the median of a sample of x, and the sample's distances from it.
func centreOf(s *vec.Scratch, x []float32) (median float32, distances []float32) {
	const samples = 47
	sample := s.Floats(samples)[:0]
	for i, stride := len(x)-1, vec.SampleStride(len(x), samples); i >= 0; i -= stride {
		sample = append(sample, x[i])
	}
	median = vec.Quantile(sample, 0.5)
	for i, v := range sample {
		sample[i] = vec.Abs(v - median)
	}
	return median, sample
}

// alike reports whether two sizes lie within a factor of each other.
func alike(a, b, factor float32) bool {
	return vec.Abs(a) <= factor*vec.Abs(b) && vec.Abs(b) <= factor*vec.Abs(a)
}

// undoes reports whether a jump takes an earlier one back about as quickly.
func (j jump) undoes(earlier jump) bool {
	return earlier.size*j.size < 0 && alike(earlier.size, j.size, 1.3) && alike(earlier.steps(), j.steps(), 3)
}

// withoutPulses drops each jump that the next one undoes.
func withoutPulses(jumps []jump) (lasting []jump) {
	// A history may begin within a pulse, whose end must not be paired with the next one's start.
	if len(jumps) > 2 && jumps[1].undoes(jumps[0]) && jumps[2].undoes(jumps[1]) &&
		jumps[0].first <= jumps[2].first-jumps[1].first && jumps[2].first-jumps[1].first < jumps[1].first-jumps[0].first {
		jumps = jumps[1:]
	}
	for _, j := range jumps {
		// Noise at the top of a pulse may have made small jumps of its own.
		const mostWithin = 8
		k := len(lasting) - 1
		for k > max(len(lasting)-1-mostWithin, 0) && 4*vec.Abs(lasting[k].size) < vec.Abs(j.size) {
			k--
		}
		// A jump like the three that lasted before it is one more reset, whatever follows it.
		routine := k >= 3 && j.undoes(lasting[k-1]) && j.undoes(lasting[k-2]) && j.undoes(lasting[k-3])
		if k >= 0 && j.undoes(lasting[k]) && !routine {
			lasting = slices.Delete(lasting, k, k+1)
		} else {
			lasting = append(lasting, j)
		}
	}
	return lasting
}

// toward returns the jumps of one sign, and their total size.
func toward(jumps []jump, sign float32) (found []jump, total float32) {
	for _, j := range jumps {
		if sign*j.size > 0 {
			found, total = append(found, j), total+sign*j.size
		}
	}
	return found, total
}

// sizeOfRank is the size of the jump that has so many larger ones, or of the smallest.
func sizeOfRank(jumps []jump, rank int) float32 {
	largest := make([]float32, 0, rank+2)
	for _, j := range jumps {
		size, at := vec.Abs(j.size), len(largest)
		for at > 0 && largest[at-1] < size {
			at--
		}
		if at <= rank {
			largest = slices.Insert(largest, at, size)
			largest = largest[:min(len(largest), rank+1)]
		}
	}
	return largest[len(largest)-1]
}

// prominent keeps the jumps that are nearly as large as the third largest, which a one-off is not.
func prominent(jumps []jump) []jump {
	if len(jumps) == 0 {
		return nil
	}
	least := 0.4 * sizeOfRank(jumps, 2)
	return slices.DeleteFunc(slices.Clone(jumps), func(j jump) bool { return vec.Abs(j.size) < least })
}

func startsOf(jumps []jump) []int {
	starts := make([]int, len(jumps))
	for i, j := range jumps {
		starts[i] = j.first
	}
	return starts
}
