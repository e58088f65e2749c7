package main

import (
	"fmt"
	"os"
	"time"
	_ "time/tzdata" // Static builds run in images that have no zone files.

	"github.com/alecthomas/kingpin/v2"

	"prism/forecaster"
)

// modelFlags chooses the model that a command forecasts with.
type modelFlags struct {
	file     string
	timezone string
}

func addModelFlags(command *kingpin.CmdClause) *modelFlags {
	f := &modelFlags{}
	command.Flag("forecast.model", "Model file written by `prism train`, to use instead of the shipped model.").
		PlaceHolder("FILE").StringVar(&f.file)
	command.Flag("forecast.timezone", "Time zone whose clocks daily and weekly rhythms follow, such as Europe/Berlin.").
		Default("UTC").StringVar(&f.timezone)
	return f
}

func (f *modelFlags) zone() (*time.Location, error) {
	zone, err := time.LoadLocation(f.timezone)
	if err != nil {
		return nil, fmt.Errorf("--forecast.timezone: %w; give a name such as Europe/Berlin", err)
	}
	return zone, nil
}

// load returns the chosen model, set to the chosen zone.
func (f *modelFlags) load() (*forecaster.Model, error) {
	zone, err := f.zone()
	if err != nil {
		return nil, err
	}
	if f.file == "" {
		return forecaster.Shipped().In(zone), nil
	}
	file, err := os.Open(f.file)
	if err != nil {
		return nil, fmt.Errorf("--forecast.model: %w", err)
	}
	defer file.Close()
	model, err := forecaster.ReadModel(file)
	if err != nil {
		return nil, fmt.Errorf("--forecast.model: %s: %w", f.file, err)
	}
	return model.In(zone), nil
}
