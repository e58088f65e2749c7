package boost

import (
	"fmt"
	"math"
)

// Model is a trained ensemble. It is immutable, and is stored as JSON inside its owner's versioned file.
type Model struct {
	Features int     `json:"features"`
	Base     float64 `json:"base"`
	Trees    []Tree  `json:"trees"`
}

// Tree holds its nodes with the root first and children after their parent.
type Tree []Node

// Node is a split, or a leaf when Left is zero. The right child follows the left one.
// The JSON names are short because a model has thousands of nodes.
type Node struct {
	Feature     int     `json:"f,omitempty"`
	Threshold   float32 `json:"t,omitempty"` // smaller values go left
	MissingLeft bool    `json:"m,omitempty"`
	Left        int     `json:"l,omitempty"`
	Value       float32 `json:"v,omitempty"` // a leaf's output
}

func (n Node) child(row []float64) int {
	value := row[n.Feature]
	if float32(value) < n.Threshold || (n.MissingLeft && math.IsNaN(value)) {
		return n.Left
	}
	return n.Left + 1
}

// Predict returns the model's output for a row of m.Features values.
func (m *Model) Predict(row []float64) float64 {
	sum := m.Base
	for _, tree := range m.Trees {
		node := tree[0]
		for node.Left != 0 {
			node = tree[node.child(row)]
		}
		sum += float64(node.Value)
	}
	return sum
}

// First returns the model as it stood after n trees, so that one training run can try many lengths.
func (m *Model) First(n int) *Model {
	return &Model{Features: m.Features, Base: m.Base, Trees: m.Trees[:min(n, len(m.Trees))]}
}

// Validate checks a model read from a file, so that Predict can neither loop nor index out of range.
func (m *Model) Validate(features int) error {
	if m == nil || m.Features != features {
		return fmt.Errorf("the trees are missing or do not take %d features", features)
	}
	for t, tree := range m.Trees {
		if len(tree) == 0 {
			return fmt.Errorf("tree %d is empty", t+1)
		}
		for i, node := range tree {
			if node.Left == 0 {
				continue
			}
			if node.Left <= i || node.Left >= len(tree)-1 || node.Feature < 0 || node.Feature >= features {
				return fmt.Errorf("node %d of tree %d points outside the model", i+1, t+1)
			}
		}
	}
	return nil
}
