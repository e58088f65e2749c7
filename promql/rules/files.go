package rules

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
)

// Expand lists the files that the patterns name. As in Prometheus, a wildcard may match nothing.
func Expand(patterns []string) ([]string, error) {
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
		if !strings.ContainsAny(pattern, "*?[") {
			matches = []string{pattern} // Reading it will say what is wrong if it is missing.
		}
		for _, file := range matches {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// loader is a rules.GroupLoader that holds the files as last read, so that the manager runs exactly
// what was checked.
type loader struct {
	parser parser.Parser
	logger *slog.Logger
	files  ruleFiles
}

type ruleFiles map[string]*rulefmt.RuleGroups

// read parses the files that the patterns name. Its errors give the file, the line and the cause.
func (l *loader) read(patterns []string) (ruleFiles, error) {
	names, err := Expand(patterns)
	if err != nil {
		return nil, err
	}
	files := ruleFiles{}
	var problems []error
	for _, name := range names {
		groups, errs := rulefmt.ParseFile(name, false, model.UTF8Validation, l.parser, l.logger)
		files[name], problems = groups, append(problems, errs...)
	}
	return files, errors.Join(problems...)
}

func (l *loader) names() []string { return slices.Sorted(maps.Keys(l.files)) }

func (l *loader) Load(name string, _ bool, _ model.ValidationScheme) (*rulefmt.RuleGroups, []error) {
	return l.files[name], nil
}

func (l *loader) Parse(query string) (parser.Expr, error) { return l.parser.ParseExpr(query) }
