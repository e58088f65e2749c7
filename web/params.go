package web

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

// maxSeconds keeps times, and the spans between them, within a time.Duration of some 290 years.
const maxSeconds = math.MaxInt64 / int64(time.Second)

// params reads a request's parameters as Prometheus does, and keeps the first fault in err.
type params struct {
	form url.Values
	err  error
}

func (p *params) fail(name string, err error) {
	if p.err == nil {
		p.err = invalidParam(name, err)
	}
}

func invalidParam(name string, err error) error {
	return badData(fmt.Errorf("invalid parameter %q: %w", name, err))
}

func (p *params) require(names ...string) {
	for _, name := range names {
		if p.form.Get(name) == "" {
			p.fail(name, errors.New("it is missing"))
		}
	}
}

func readParam[T any](p *params, name string, fallback T, parse func(string) (T, error)) T {
	text := p.form.Get(name)
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		p.fail(name, err)
	}
	return value
}

// time is now if the parameter is missing.
func (p *params) time(name string) time.Time { return readParam(p, name, time.Now(), parseTime) }

func (p *params) duration(name string, fallback time.Duration) time.Duration {
	return readParam(p, name, fallback, parseDuration)
}

func (p *params) count(name string, fallback int) int {
	return readParam(p, name, fallback, func(text string) (int, error) {
		if n, err := strconv.Atoi(text); err == nil && n >= 0 {
			return n, nil
		}
		return 0, fmt.Errorf("cannot parse %q as a whole number of 0 or more", text)
	})
}

func parseTime(text string) (time.Time, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(seconds) < float64(maxSeconds) {
		return time.UnixMilli(int64(math.Round(seconds * 1000))), nil
	}
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil && max(t.Unix(), -t.Unix()) < maxSeconds {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("cannot parse %q to a valid timestamp; give Unix seconds or RFC 3339", text)
}

func parseDuration(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 && seconds < float64(maxSeconds) {
		return time.Duration(math.Round(seconds*1000)) * time.Millisecond, nil
	}
	if d, err := model.ParseDuration(text); err == nil {
		return time.Duration(d), nil
	}
	return 0, fmt.Errorf("cannot parse %q to a valid duration; give seconds or a duration such as 5m", text)
}
