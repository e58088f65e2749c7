package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"
	"github.com/google/renameio/v2"

	"prism/internal/output"
)

// outputFlags says where a command's result goes, and in what form.
type outputFlags struct {
	formats      []string
	format, file string
}

func addOutputFlags(command *kingpin.CmdClause, formats ...string) *outputFlags {
	f := &outputFlags{formats: formats}
	command.Flag("output.format", "One of "+strings.Join(formats, ", ")+". Default: by the extension of --output.file, or table.").
		PlaceHolder("FORMAT").EnumVar(&f.format, formats...)
	command.Flag("output.file", "File to write instead of standard output.").Short('o').PlaceHolder("FILE").StringVar(&f.file)
	return f
}

// settle fixes the format, and refuses before any work what could only end badly.
func (f *outputFlags) settle(p *program, inputFiles ...string) error {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(f.file), "."))
	switch {
	case f.format != "":
	case slices.Contains(f.formats, extension):
		f.format = extension
	case extension == "" || extension == "txt":
		f.format = "table"
	default:
		return fmt.Errorf("--output.file: .%s is none of %s; choose one with --output.format", extension, strings.Join(f.formats, ", "))
	}
	if f.format == "png" && f.file == "" && output.TerminalWidth(p.stdout) > 0 {
		return errors.New("a terminal cannot show a PNG; add --output.file")
	}
	out, outErr := os.Stat(f.file)
	for _, file := range inputFiles {
		if in, inErr := os.Stat(file); inErr == nil && outErr == nil && os.SameFile(in, out) {
			return errors.New("--output.file: that would overwrite the input")
		}
	}
	return nil
}

// write creates the file only now, so that a failed command leaves an earlier result alone.
func (f *outputFlags) write(p *program, render func(io.Writer) error) error {
	if f.file == "" {
		return render(p.stdout)
	}
	file, err := os.Create(f.file)
	if err != nil {
		return fmt.Errorf("--output.file: %w", err)
	}
	buffered := bufio.NewWriter(file)
	return errors.Join(render(buffered), buffered.Flush(), file.Close())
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
	// A link or a device is written through, not replaced.
	if info, err := os.Lstat(f.file); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(f.file, model.Bytes(), 0o666)
	}
	return renameio.WriteFile(f.file, model.Bytes(), 0o666)
}
