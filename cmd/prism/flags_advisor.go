package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"prism/advisor/gpurank"
	"prism/advisor/gpurank/catalogue"
	"prism/advisor/ioshare"
)

// builtinCatalogue names the shipped prices among the files of --recommend.catalogue.
const builtinCatalogue = "builtin"

// adviserFlags says which model and prices recommendations come from.
type adviserFlags struct {
	catalogues  []string
	gpus, model string
}

func addAdviserFlags(command *kingpin.CmdClause) *adviserFlags {
	f := &adviserFlags{}
	command.Flag("recommend.catalogue", "Price list, in prism's columns or SkyPilot's, in place of the built-in one, which is called builtin. Repeatable.").
		PlaceHolder("[CLOUD=]FILE").StringsVar(&f.catalogues)
	command.Flag("recommend.gpus", "Table of further GPU data sheets.").PlaceHolder("FILE").StringVar(&f.gpus)
	command.Flag("recommend.model", "Model from `prism recommend fit`, in place of the shipped one.").PlaceHolder("FILE").StringVar(&f.model)
	return f
}

func (f *adviserFlags) load() (*gpurank.Adviser, error) {
	model, err := gpurank.Shipped()
	if f.model != "" {
		model, err = readFrom(f.model, gpurank.ReadModel)
	}
	if err != nil {
		return nil, err
	}
	offers, err := f.loadCatalogue()
	return &gpurank.Adviser{Model: model, Catalogue: offers, Now: time.Now}, err
}

func (f *adviserFlags) loadCatalogue() (*catalogue.Catalogue, error) {
	gpus := catalogue.KnownGPUs()
	if f.gpus != "" {
		more, err := readFrom(f.gpus, catalogue.ReadGPUs)
		if err != nil {
			return nil, err
		}
		gpus = gpus.With(more)
	}
	offers := &catalogue.Catalogue{GPUs: gpus}
	if len(f.catalogues) == 0 || slices.Contains(f.catalogues, builtinCatalogue) {
		offers = catalogue.Shipped(gpus)
	}
	for _, argument := range f.catalogues {
		if argument == builtinCatalogue {
			continue
		}
		cloud, path := cloudAndPath(argument)
		if _, err := readFrom(path, func(r io.Reader) (any, error) { return nil, offers.Read(r, cloud) }); err != nil {
			return nil, err
		}
	}
	return offers, nil
}

// cloudAndPath names the cloud of a price list without such a column. SkyPilot keeps each cloud's
// vms.csv in a folder of its name.
func cloudAndPath(argument string) (cloud, path string) {
	if _, err := os.Stat(argument); err != nil {
		if cloud, path, named := strings.Cut(argument, "="); named {
			return cloud, path
		}
	}
	if folder := filepath.Base(filepath.Dir(argument)); filepath.Base(argument) == "vms.csv" && folder != "." {
		return folder, argument
	}
	return "own", argument
}

// files lists what the flags name, so that no output overwrites it.
func (f *adviserFlags) files() []string {
	files := []string{f.gpus}
	for _, argument := range f.catalogues {
		_, path := cloudAndPath(argument)
		files = append(files, path)
	}
	return files
}

// ioShareFlags says which model predicts the I/O share.
type ioShareFlags struct{ model string }

func addIOShareFlags(command *kingpin.CmdClause) *ioShareFlags {
	f := &ioShareFlags{}
	command.Flag("ioshare.model", "Model from `prism ioshare train`, in place of the shipped one.").PlaceHolder("FILE").StringVar(&f.model)
	return f
}

func (f *ioShareFlags) load() (*ioshare.Model, error) {
	if f.model == "" {
		return ioshare.Shipped()
	}
	return readFrom(f.model, ioshare.ReadModel)
}

// readFrom opens a file for read, and names it in any error.
func readFrom[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	if value, err = read(file); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}
