package main

import (
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/model"
)

// durationVar binds a flag to target, in Prometheus's notation, which has days, weeks and years.
func durationVar(flag *kingpin.FlagClause, target *time.Duration) {
	flag.SetValue((*model.Duration)(target))
}
