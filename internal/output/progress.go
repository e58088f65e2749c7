package output

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// quietFor keeps quick work free of a flickering bar.
const quietFor = 300 * time.Millisecond

// Progress draws a bar on a terminal once work has taken a while. It is safe for concurrent use.
type Progress struct {
	bar   *progressbar.ProgressBar
	start time.Time
	done  atomic.Int64
}

// NewProgress starts work of a known total, or of -1. It draws nothing unless w is a terminal.
func NewProgress(w io.Writer, title string, total int64) *Progress {
	p := &Progress{start: time.Now()}
	if TerminalWidth(w) > 0 && total != 0 {
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(w),
			progressbar.OptionSetDescription(Printable(title)),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionClearOnFinish())
	}
	return p
}

// Add counts finished work.
func (p *Progress) Add(amount int) {
	done := p.done.Add(int64(amount))
	if p.bar != nil && time.Since(p.start) > quietFor {
		_ = p.bar.Set64(done) // The work matters, not its picture.
	}
}

// Write counts bytes, for use with io.TeeReader.
func (p *Progress) Write(data []byte) (int, error) {
	p.Add(len(data))
	return len(data), nil
}

// Close wipes the bar.
func (p *Progress) Close() {
	if p.bar != nil && time.Since(p.start) > quietFor {
		_ = p.bar.Clear()
	}
}

// TerminalWidth is the number of columns of w, or 0 if it is not a terminal.
func TerminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}
