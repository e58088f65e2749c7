package rules

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/rulefmt"
	"go.yaml.in/yaml/v3"

	"prism/promql"
)

// Report is what checking a valid rule file found.
type Report struct {
	Rules int
	// Findings start with the file, the line and the rule.
	Findings []promql.Finding
}

// Check fails for a file that the ruler would refuse, and reports the rules in others that can never fire.
func Check(file string, engine *promql.Engine) (Report, error) {
	var report Report
	text, err := os.ReadFile(file)
	if err != nil {
		return report, err
	}
	groups, errs := rulefmt.Parse(text, false, model.UTF8Validation, engine.Parser(), promslog.NewNopLogger())
	for i, err := range errs {
		errs[i] = fmt.Errorf("%s: %w", file, err)
	}
	// Only this second reading keeps the lines.
	var located struct{ Groups []rulefmt.RuleGroupNode }
	if err := cmp.Or(errors.Join(errs...), yaml.Unmarshal(text, &located)); err != nil {
		return report, err
	}

	for g, group := range groups.Groups {
		for r, rule := range group.Rules {
			report.Rules++
			findings, err := engine.Lint(rule.Expr)
			if err != nil {
				return report, err
			}
			for _, finding := range findings {
				line := located.Groups[g].Rules[r].Expr.Line
				finding.Text = fmt.Sprintf("%s:%d: %s: %s", file, line, cmp.Or(rule.Alert, rule.Record), finding.Text)
				report.Findings = append(report.Findings, finding)
			}
		}
	}
	return report, nil
}
