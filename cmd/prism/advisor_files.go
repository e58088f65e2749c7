package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kingpin/v2"

	"prism/internal/output"
)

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

// settleAgainst is settle for a command with several input files.
func (f *outputFlags) settleAgainst(p *program, inputs ...string) error {
	for _, input := range append(inputs, "") {
		if err := f.settle(p, input); err != nil {
			return err
		}
	}
	return nil
}

// writeResult writes JSON in the shape of the API's data, and the other formats from the table.
func (f *outputFlags) writeResult(p *program, data any, table output.Table) error {
	return f.write(p, func(w io.Writer) error {
		if f.format != "json" {
			return table.Write(w, f.format)
		}
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(data)
	})
}

func (f *outputFlags) writeTable(p *program, table output.Table) error {
	return f.write(p, func(w io.Writer) error { return table.Write(w, f.format) })
}

// addModelOutputFlag takes the file for a fitted model.
func addModelOutputFlag(command *kingpin.CmdClause) *outputFlags {
	f := &outputFlags{format: "json"}
	command.Flag("output.file", "File for the model.").Short('o').PlaceHolder("FILE").Required().StringVar(&f.file)
	return f
}

// writeModel replaces the file in one step, since it may hold the model that the new one extends.
func (f *outputFlags) writeModel(write func(io.Writer) error) error {
	var model bytes.Buffer
	if err := write(&model); err != nil {
		return err
	}
	if info, err := os.Lstat(f.file); err != nil || !info.Mode().IsRegular() {
		return os.WriteFile(f.file, model.Bytes(), 0o666)
	}
	draft := fmt.Sprintf("%s.%d.new", f.file, os.Getpid())
	if err := os.WriteFile(draft, model.Bytes(), 0o666); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, f.file)
}

func (p *program) note(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(p.stderr, "note:", output.Printable(note))
	}
}
