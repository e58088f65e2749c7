package rules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
)

// testFile is promtool's format for rule tests.
type testFile struct {
	RuleFiles          []string       `yaml:"rule_files"`
	EvaluationInterval model.Duration `yaml:"evaluation_interval"`
	GroupEvalOrder     []string       `yaml:"group_eval_order"`
	FuzzyCompare       bool           `yaml:"fuzzy_compare"`
	Tests              []testGroup    `yaml:"tests"`
}

type testGroup struct {
	Name           string            `yaml:"name"`
	Interval       model.Duration    `yaml:"interval"`
	Start          startTime         `yaml:"start_timestamp"`
	ExternalLabels map[string]string `yaml:"external_labels"`
	ExternalURL    string            `yaml:"external_url"`
	InputSeries    []struct {
		Series string `yaml:"series"`
		Values string `yaml:"values"`
	} `yaml:"input_series"`
	AlertTests []alertTest `yaml:"alert_rule_test"`
	QueryTests []queryTest `yaml:"promql_expr_test"`
}

type alertTest struct {
	EvalTime  model.Duration `yaml:"eval_time"`
	Alertname string         `yaml:"alertname"`
	Expected  []struct {
		Labels      map[string]string `yaml:"exp_labels"`
		Annotations map[string]string `yaml:"exp_annotations"`
	} `yaml:"exp_alerts"`
}

type queryTest struct {
	EvalTime model.Duration `yaml:"eval_time"`
	Expr     string         `yaml:"expr"`
	Expected []struct {
		Labels    string  `yaml:"labels"`
		Value     float64 `yaml:"value"`
		Histogram string  `yaml:"histogram"`
	} `yaml:"exp_samples"`
}

// startTime is Unix seconds or RFC 3339 in the file, and milliseconds here.
type startTime int64

func (s *startTime) UnmarshalYAML(node *yaml.Node) error {
	if seconds, err := strconv.ParseFloat(node.Value, 64); err == nil {
		*s = startTime(seconds * 1000)
		return nil
	}
	t, err := time.Parse(time.RFC3339Nano, node.Value)
	if err != nil {
		return fmt.Errorf("line %d: start_timestamp %q is neither Unix seconds nor RFC 3339", node.Line, node.Value)
	}
	*s = startTime(t.UnixMilli())
	return nil
}

func (s startTime) plus(d model.Duration) time.Time {
	return time.UnixMilli(int64(s)).Add(time.Duration(d))
}

func readTestFile(name string) (*testFile, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file := &testFile{}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(file); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(file.Tests) == 0 {
		return nil, errors.New("the file has no tests")
	}
	file.EvaluationInterval = cmp.Or(file.EvaluationInterval, model.Duration(DefaultInterval))
	for i, pattern := range file.RuleFiles {
		if !filepath.IsAbs(pattern) {
			file.RuleFiles[i] = filepath.Join(filepath.Dir(name), pattern)
		}
	}
	return file, nil
}
