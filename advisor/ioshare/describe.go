package ioshare

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"prism/advisor/boost"
)

func describeWorkload(examples []example) Workload {
	var shares []float64
	values := map[string][]Value{}
	for _, e := range examples {
		shares = append(shares, boost.Median(e.shares))
		for name, value := range e.config {
			if value != nil {
				values[name] = append(values[name], *value)
			}
		}
	}
	w := Workload{Name: examples[0].workload, Configurations: len(examples), MedianPct: boost.Median(shares)}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		setting := describeSetting(name, values[name])
		if 2*len(values[name]) < len(examples) {
			setting.Typical = nil
		}
		if derive := derivations[name]; derive != nil {
			setting.Derived = !math.IsNaN(derive(examples[0].config))
		}
		if len(setting.Choices) <= maxChoices {
			w.Settings = append(w.Settings, setting)
		}
	}
	slices.SortStableFunc(w.Settings, func(a, b Setting) int {
		return cmp.Compare(strconv.FormatBool(a.Derived), strconv.FormatBool(b.Derived))
	})
	for i := range w.Settings {
		w.Settings[i].Implies = w.implications(w.Settings[i], examples)
	}
	return w
}

// implications finds what a choice settles, as an emulated accelerator settles the time to compute a batch.
func (w *Workload) implications(chosen Setting, examples []example) map[string]Config {
	const minEvidence = 5
	implies := map[string]Config{}
	for _, choice := range chosen.Choices {
		with := slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return !e.config[chosen.Name].equals(&Value{Text: choice}) })
		for _, s := range w.Settings {
			value := with[0].config[s.Name]
			differs := func(e example) bool { return !e.config[s.Name].equals(value) }
			if len(with) < minEvidence || s.Name == chosen.Name || s.Derived || value.equals(s.Typical) || slices.ContainsFunc(with, differs) {
				continue
			}
			if implies[choice] == nil {
				implies[choice] = Config{}
			}
			implies[choice][s.Name] = value
		}
	}
	return implies
}

// describeSetting takes as typical a value that occurred: the middle number, or the commonest word.
func describeSetting(name string, values []Value) Setting {
	slices.SortFunc(values, func(a, b Value) int { return cmp.Or(cmp.Compare(a.Text, b.Text), cmp.Compare(a.Number, b.Number)) })
	s := Setting{Name: name, Min: values[0].Number, Max: values[len(values)-1].Number, Typical: &values[(len(values)-1)/2]}
	counts := map[string]int{}
	for _, value := range values {
		if value.Text != "" {
			counts[value.Text]++
		}
	}
	if s.Choices = slices.Sorted(maps.Keys(counts)); len(s.Choices) > 0 {
		s.Typical = &Value{Text: slices.MaxFunc(s.Choices, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })}
	}
	return s
}

// chooseFeatures keeps the settings that vary within a workload. The others only repeat its name.
func chooseFeatures(workloads []Workload) []Feature {
	var features []Feature
	chosen := map[Feature]bool{}
	add := func(f Feature) {
		if !chosen[f] {
			features, chosen[f] = append(features, f), true
		}
	}
	for _, w := range workloads {
		add(Feature{Setting: workloadFeature, Equals: w.Name})
		for _, s := range w.Settings {
			if !s.varies() {
				continue
			}
			for _, choice := range s.Choices {
				add(Feature{Setting: s.Name, Equals: choice})
			}
			if len(s.Choices) == 0 {
				add(Feature{Setting: s.Name})
			}
			if len(workloads) > 1 && s.Min < s.Max {
				add(Feature{Setting: s.Name, Relative: true})
			}
		}
	}
	return features
}
