package web

import (
	"net/http"

	"github.com/prometheus/common/version"

	"prism/promql"
)

type description struct {
	Series         string                   `json:"series"`
	History        string                   `json:"history"`
	DefaultHistory bool                     `json:"default_history"`
	Shifted        bool                     `json:"shifted"`
	Function       string                   `json:"function,omitempty"`
	Arguments      map[promql.Param]float64 `json:"arguments"`
	// Now spares a page from trusting the browser's clock.
	Now int64 `json:"now"`
}

// describe tells the UI what a query forecasts, so that PromQL is parsed in one place.
func (s *server) describe(r *http.Request) (reply, error) {
	p := &params{form: r.Form}
	p.require("query")
	_, leave, err := s.admit(r.Context(), p)
	if err != nil {
		return reply{}, err
	}
	defer leave()

	d, err := s.Engine.Describe(r.Form.Get("query"))
	if err != nil {
		return reply{}, invalidParam("query", err)
	}
	data := description{
		Series: d.Series, History: d.History, DefaultHistory: d.DefaultHistory, Shifted: d.Shifted,
		Arguments: d.Arguments, Now: d.Now.Unix(),
	}
	if d.Function != nil {
		data.Function = d.Function.Name
	}
	return reply{data: data}, nil
}

type functionDoc struct {
	Name    string `json:"name"`
	Usage   string `json:"usage"`
	Doc     string `json:"doc"`
	Example string `json:"example"`
}

// about is what the UI needs to start. It holds nothing of the upstream's.
func (s *server) about(*http.Request) (reply, error) {
	functions := make([]functionDoc, len(promql.Functions))
	for i, f := range promql.Functions {
		functions[i] = functionDoc{Name: f.Name, Usage: f.Usage(), Doc: f.Doc, Example: f.Example}
	}
	return reply{data: map[string]any{"version": version.Version, "synthetic": s.Setup.Synthetic, "functions": functions}}, nil
}
