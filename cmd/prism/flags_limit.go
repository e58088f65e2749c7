package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/alecthomas/units"
	"github.com/prometheus/common/model"
)

// limit is a flag's value that must be above zero, where the packages would read zero as "the default".
type limit[T ~int | ~int64] struct {
	flag   string
	target *T
	parse  func(string) (int64, error)
}

func (l limit[T]) String() string { return strconv.FormatInt(int64(*l.target), 10) }

func (l limit[T]) Set(text string) error {
	value, err := l.parse(text)
	if err != nil {
		return fmt.Errorf("--%s: %w", l.flag, err)
	}
	if value <= 0 {
		return fmt.Errorf("--%s must be above zero", l.flag)
	}
	*l.target = T(value)
	return nil
}

// countLimit binds a flag to a positive number.
func countLimit[T ~int | ~int64](flag *kingpin.FlagClause, target *T, fallback T) {
	bindLimit(flag, strconv.FormatInt(int64(fallback), 10), target, func(text string) (int64, error) {
		return strconv.ParseInt(text, 10, 64)
	})
}

// sizeLimit binds a flag to a positive number of bytes, such as 512MiB.
func sizeLimit(flag *kingpin.FlagClause, target *int64, fallback int64) {
	bindLimit(flag, units.Base2Bytes(fallback).String(), target, parseSize)
}

func parseSize(text string) (int64, error) {
	size, err := units.ParseBase2Bytes(text)
	return int64(size), err
}

// durationLimit binds a flag to a positive duration.
func durationLimit(flag *kingpin.FlagClause, target *time.Duration, fallback time.Duration) {
	bindLimit(flag, model.Duration(fallback).String(), target, func(text string) (int64, error) {
		duration, err := model.ParseDuration(text)
		return int64(duration), err
	})
}

func bindLimit[T ~int | ~int64](flag *kingpin.FlagClause, fallback string, target *T, parse func(string) (int64, error)) {
	flag.Default(fallback).SetValue(limit[T]{target: target, parse: parse, flag: flag.Model().Name})
}
