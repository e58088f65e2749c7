package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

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
func (f *outputFlags) settle(p *program, inputFile string) error {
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
	in, inErr := os.Stat(inputFile)
	out, outErr := os.Stat(f.file)
	if inErr == nil && outErr == nil && os.SameFile(in, out) {
		return errors.New("--output.file: that would overwrite the input")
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
