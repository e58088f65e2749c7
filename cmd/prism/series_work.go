package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"prism/internal/output"
)

// inParallel does the work for each index on all cores, behind a progress bar.
func (p *program) inParallel(ctx context.Context, title string, count int, work func(i int)) error {
	progress := output.NewProgress(p.stderr, title, int64(count))
	defer progress.Close()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error {
			work(i)
			progress.Add(1)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (p *program) note(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(p.stderr, "note:", output.Printable(note))
	}
}

func (p *program) warn(format string, args ...any) {
	fmt.Fprintln(p.stderr, "warning:", output.Printable(fmt.Sprintf(format, args...)))
}

// seriesWarnings gathers warnings, so that a fault which many series share takes one line.
type seriesWarnings struct {
	texts []string
	names map[string][]string
}

func (w *seriesWarnings) add(name, text string) {
	if w.names == nil {
		w.names = map[string][]string{}
	}
	if w.names[text] == nil {
		w.texts = append(w.texts, text)
	}
	w.names[text] = append(w.names[text], name)
}

// failed reports whether there is a problem, and adds it.
func (w *seriesWarnings) failed(name string, problem error) bool {
	if problem != nil {
		w.add(name, problem.Error())
	}
	return problem != nil
}

func (w *seriesWarnings) print(p *program) {
	const mostNames = 5
	for _, text := range w.texts {
		names := w.names[text]
		for _, name := range names[:min(len(names), mostNames)] {
			p.warn("%s: %s", name, text)
		}
		if len(names) > mostNames {
			p.warn("%d more series: %s", len(names)-mostNames, text)
		}
	}
}

func durationText(ms int64) string {
	return model.Duration(time.Duration(ms) * time.Millisecond).String()
}
