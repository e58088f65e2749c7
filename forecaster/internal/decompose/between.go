package decompose

import (
	"slices"

	"prism/forecaster/internal/simd"
	"prism/forecaster/internal/vec"
)

// findBetween returns the one shape, if any, that best accounts for the distances between the grid's points.
func (w *work) findBetween(distances []float32, noise float32) []Shape {
	lessons := w.lessons(distances, nil)
	if len(lessons) == 0 {
		return nil
	}
	// No second shape corrects this one, so all are judged on the whole history, with the days that they skip.
	for i := range lessons {
		l, expected := &lessons[i], w.Floats(len(distances))
		// A distance is at rest where it is smallest, even if that is not where it mostly is.
		simd.Mix(l.values, 1, l.values, -slices.Min(l.values), slices.Repeat([]float32{1}, len(l.values)))
		l.addTo(expected, 1)
		l.worth = 0
		for k, distance := range distances {
			if distance > noise || expected[k] > noise {
				l.worth += distance - vec.Abs(distance-expected[k])
			}
		}
	}
	return []Shape{bestOf(lessons).Shape}
}

// unforeseen is the share of the distances beyond the noise that the shapes leave, in the latest half of the history.
func (w *work) unforeseen(distances []float32, shapes []Shape, noise float32) float32 {
	distances = vec.Last(distances, len(distances)/2)
	left := w.Clone(distances)
	for i := range shapes {
		shapes[i].addTo(left, -1)
	}
	var missed, total float32
	for i, distance := range distances {
		if distance > noise {
			missed, total = missed+max(left[i]-noise, 0), total+distance
		}
	}
	return missed / (total + negligible)
}
